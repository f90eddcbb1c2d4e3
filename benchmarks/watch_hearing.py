"""The recogniser on real voices, and what its hints do.

watch_hearing.py voices   word errors and alerts on Debian's recorded prompts and test speech
watch_hearing.py hints    names that are said, and words that only sound like them
"""

import gzip
import re
import tempfile
from pathlib import Path

import numpy as np
from measuring import WATCHER, keep, run_mode
from rapidfuzz.distance import Levenshtein

import fullcount
from fullcount.core.speech import RATE, Final
from fullcount.core.text import plain
from fullcount.kinds.watch import wording
from fullcount.kinds.watch.folder import open_folder
from fullcount.kinds.watch.listening import hearing
from fullcount.kinds.watch.rules import Rule
from fullcount.language import pack
from fullcount.models.speech import audio, synthesis

# From asterisk-core-sounds-en, asterisk-core-sounds-en-wav and pocketsphinx-testdata.
PROMPTS = Path("/usr/share/asterisk/sounds/en_US_f_Allison")
PROMPT_TEXTS = Path("/usr/share/doc/asterisk-core-sounds-en/core-sounds-en.txt.gz")
SPHINX = Path("/usr/share/pocketsphinx/test/data")
RULES = (
    "Alert when I ask someone to enter a password or a PIN.",
    "Alert when I apologise.",
    'Alert when I say "conference".',
    "Alert when I say that something is not valid.",
)
# A name, a sentence that has it, and one with a word that sounds like it.
NAMES = (
    ("Globex", "We lost the deal to Globex last week.", "The globes are on the top shelf."),
    ("Initech", "The offer from Initech came this morning.", "She works in a tech company."),
    ("Acme", "I spoke to Acme about the price.", "The cream is good for acne."),
    ("Zendaro", "Zendaro has a new product out.", "Send an arrow over the wall."),
    ("Kwikly", "Our rival Kwikly has raised its prices.", "Please come here quickly."),
    ("Okafor", "Please send the scan to Doctor Okafor.", "That is okay for now."),
    ("Brindlevane", "The Brindlevane oven is cheaper.", "Bring the van round to the door."),
    ("Nuvexa", "We are meeting Nuvexa on Monday.", "There is a new version on Monday."),
    ("Tessaly", "I think Tessaly will sign.", "I think Tess will sign."),
    ("Marlowe", "The Marlowe contract ends in May.", "The marrow is ready in May."),
)
NAMING = [Rule(f"Alert when I mention {name}") for name, *_ in NAMES]
SPEECH = hearing.SpeechModel(open_folder(WATCHER))


def heard(sound, rules):
    lines = hearing.recorded(SPEECH.recogniser(lambda: rules), [sound, np.zeros(RATE, np.float32)])
    return " ".join(one.text for _, one in lines if isinstance(one, Final))


def recordings():
    """Every third prompt of 6 to 25 words, and all the read speech that has a transcript."""
    texts = re.findall(
        r"(?m)^([\w-]+): ([^[<(]+?)$", gzip.decompress(PROMPT_TEXTS.read_bytes()).decode()
    )
    prompts = [(PROMPTS / f"{n}.wav", text) for n, text in texts if 6 <= len(text.split()) <= 25]
    yield "asterisk", [one for one in prompts if one[0].exists()][::3]
    listed = (SPHINX / "librivox" / "transcription", SPHINX / "cards" / "cards.transcription")
    yield (
        "pocketsphinx",
        [
            (path.with_name(f"{name}.wav"), text)
            for path in listed
            for text, name in re.findall(r"<s> (.*?) *</s> \((.*)\)", path.read_text())
        ],
    )


def spelt_alike(text):
    return [token.text for token in pack.default().grammar.numbers.tokens(text)]


def voices():
    """An alert from the audio is right if the transcript's own text gives it too."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "feature.toml").write_text((WATCHER / "feature.toml").read_text())
        Path(folder, "rules.txt").write_text("\n".join(RULES))
        feature = fullcount.load(folder)
        for name, clips in recordings():
            counts = dict.fromkeys(("words", "errors", "invented", "both", "audio", "text"), 0)
            for path, text in clips:
                found = heard(np.concatenate(list(audio.from_file(path))), NAMING)
                counts["words"] += len(spelt_alike(text))
                counts["errors"] += Levenshtein.distance(spelt_alike(text), spelt_alike(found))
                counts["invented"] += sum(term in found for term in wording.terms(NAMING))
                ours, theirs = (
                    {a["rule"] for a in feature(t).output["alerts"]} for t in (found, text)
                )
                for key, rules in (
                    ("both", ours & theirs),
                    ("audio", ours - theirs),
                    ("text", theirs - ours),
                ):
                    counts[key] += len(rules)
            rate = counts["errors"] / counts["words"]
            keep(f"watch-voices-{name}", {"clips": len(clips), "word_error_rate": rate, **counts})


def hints():
    speak = synthesis.open_voice("piper:en_US-john-medium")
    sounds = [(name, speak(said), speak(alike)) for name, said, alike in NAMES]
    for label, rules in (("without", []), ("with", NAMING)):
        spelt, invented = (
            sum(plain(name) in plain(heard(both[at], rules)).split() for name, *both in sounds)
            for at in (0, 1)
        )
        keep(f"watch-hints-{label}", {"names": len(NAMES), "spelt": spelt, "invented": invented})


if __name__ == "__main__":
    run_mode(__doc__, voices=voices, hints=hints)
