import pytest

from fullcount.language import answers, pack

# An order to switch the light on, and the same order negated. Model-written.
ORDERS = {
    "af": ("skakel die lig aan", "moenie die lig aanskakel nie"),
    "ar": ("شغل الضوء", "لا تشغل الضوء"),
    "az": ("işığı yandır", "işığı yandırma"),
    "be": ("уключы святло", "не ўключай святло"),
    "bg": ("включи лампата", "недей да включваш лампата"),
    "bn": ("আলো জ্বালাও", "আলো জ্বালিও না"),
    "bs": ("upali svjetlo", "nemoj paliti svjetlo"),
    "ca": ("encén el llum", "no encenguis el llum"),
    "cs": ("rozsviť lampu nebo lustr", "nerozsvěcuj lampu"),
    "cy": ("tro'r golau ymlaen", "paid â throi'r golau ymlaen"),
    "da": ("tænd lyset", "tænd ikke lyset"),
    "el": ("άναψε το φως", "Μην ανάψεις το φως"),
    "et": ("kustuta tuli ära", "ära pane tuld põlema"),
    "eu": ("piztu argia", "ez piztu argia"),
    "fa": ("چراغ را روشن کن", "چراغ را روشن نکن"),
    "fi": ("sytytä valo", "älä sytytä valoa"),
    "fil": ("buksan ang ilaw", "huwag buksan ang ilaw"),
    "ga": ("las an solas", "ná las an solas"),
    "gl": ("acende a luz no cuarto", "non acendas a luz"),
    "gu": ("લાઇટ ચાલુ કરો", "લાઇટ ચાલુ કરશો નહીં"),
    "he": ("תדליק את האור", "אל תדליק את האור"),
    "hi": ("बत्ती जलाओ", "बत्ती मत जलाओ"),
    "hr": ("upali svjetlo", "ne pali svjetlo"),
    "hu": ("kapcsold fel a lámpát", "ne kapcsold fel a lámpát"),
    "hy": ("միացրու լույսը", "մի՛ միացրու լույսը"),
    "id": ("nyalakan lampu", "jangan nyalakan lampu"),
    "is": ("kveiktu ljósið", "ekki kveikja ljósið"),
    "it": ("accendi la luce", "non accendere la luce"),
    "ja": ("電気をつけてくれない？", "電気をつけないで"),
    "ka": ("ჩართე შუქი", "არ ჩართო შუქი"),
    "kk": ("шамды қос", "шамды қоспа"),
    "kn": ("ದೀಪ ಹಚ್ಚು", "ದೀಪ ಹಚ್ಚಬೇಡ"),
    "ko": ("안방 불 켜 줘", "불 켜지 마"),
    "kw": ("enow an golow", "na enow an golow"),
    "lb": ("maach d'Luucht un", "maach d'Luucht net un"),
    "lt": ("įjunk šviesą", "neįjunk šviesos"),
    "lv": ("ieslēdz gaismu", "neieslēdz gaismu"),
    "mk": ("вклучи го светлото", "немој да го вклучиш светлото"),
    "ml": ("ലൈറ്റ് ഓണാക്കുക", "ലൈറ്റ് ഓണാക്കരുത്"),
    "mn": ("гэрлээ асаа", "гэрлээ битгий асаа"),
    "mr": ("दिवा लाव", "दिवा लावू नको"),
    "ms": ("pasang lampu", "jangan pasang lampu"),
    "nb": ("slå på lyset", "ikke slå på lyset"),
    "ne": ("बत्ती बाल", "बत्ती नबाल"),
    "nn": ("slå på lyset", "ikkje slå på lyset"),
    "no": ("slå på lyset", "la være å slå på lyset"),
    "pa": ("ਬੱਤੀ ਜਗਾਓ", "ਬੱਤੀ ਨਾ ਜਗਾਓ"),
    "pt-BR": ("acende a luz no quarto", "não acendas a luz"),
    "ro": ("aprinde lumina", "nu aprinde lumina"),
    "sk": ("zapni svetlo", "nezapínaj svetlo"),
    "sl": ("prižgi luč", "ne prižgi luči"),
    "sq": ("ndize dritën", "mos e ndiz dritën"),
    "sr": ("упали светло", "немој да палиш светло"),
    "sv": ("tänd lampan", "tänd inte lampan"),
    "sw": ("washa taa usiku", "usiwashe taa"),
    "ta": ("விளக்கை போடு", "விளக்கை போடாதே"),
    "te": ("లైట్ వేయి", "లైట్ వేయవద్దు"),
    "th": ("เปิดไฟอย่างช้าๆ", "อย่าเปิดไฟ"),
    "tl": ("buksan ang ilaw", "wag mong buksan ang ilaw"),
    "tr": ("ışığı aç", "ışığı açma"),
    "ur": ("بتی جلاؤ", "بتی مت جلاؤ"),
    "vi": ("bật đèn được không", "đừng bật đèn"),
}


def mood(language, text):
    grammar = pack.for_negations(language).grammar
    return grammar.moods.of([token.text for token in grammar.numbers.tokens(text)])


@pytest.mark.parametrize("language", ORDERS)
def test_an_order_is_told_from_its_negation_with_no_pack(language):
    order, negated = ORDERS[language]
    assert (mood(language, order), mood(language, negated)) == ("plain", "negated")


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("ar", "لاتشغل الضوء"),
        ("ar", "متشغلش النور"),
        ("az", "yandırma işığı"),
        ("he", "שלא תדליק את האור"),
        ("hi", "light mat jalao"),
        ("id", "gausah nyalain lampu"),
        ("ja", "温度を変えないで"),
        ("ja", "電気をつけてはいけません"),
        ("kk", "шамды қоспаңызшы"),
        ("ko", "불 켤 필요 없어"),
        ("ml", "ലൈറ്റ് ഇടല്ലേ"),
        ("ms", "janganlah pasang lampu"),
        ("te", "లైట్ ఆపకు"),
        ("tr", "açma ışığı"),
        ("tr", "ışığı kapatma şimdi"),
        ("tr", "ışığı açmayalım"),
    ],
)
def test_a_negation_is_seen_in_its_spoken_forms(language, text):
    assert mood(language, text) == "negated"


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("ar", "ما حالة الطقس"),
        ("ja", "すみません電気をつけていただけませんか"),
        ("tr", "çalışma odasının ışığını aç"),
    ],
)
def test_what_only_looks_like_a_negation_is_none(language, text):
    assert mood(language, text) == "plain"


def test_english_within_another_language_is_still_negated():
    assert mood("it", "please don't turn on the light") == "negated"


def test_negations_are_known_wherever_a_yes_is():
    assert [one for one in answers.languages() if not pack.for_negations(one)] == []
