"""English."""

from fullcount.language.en import claims
from fullcount.language.pack import Pack


class English(Pack):
    def in_digits(self, text: str) -> str:
        has_fraction = False
        for token in reversed(self.grammar.numbers.tokens(text)):
            said = text[token.start : token.end].lower()
            # By itself, as in "3 thousand", it is a scale.
            is_spelt = token.value is not None and said.islower() and said not in self.rules.scales
            # A unit's extent holds any fraction that went into the number before it.
            took_fraction, has_fraction = has_fraction, token.value is None and " " in said
            if said and (is_spelt or has_fraction or took_fraction):
                text = f"{text[: token.start]}{token.text}{text[token.end :]}"
        return text

    def act_claim(self, clause: str, form: str) -> str:
        return claims.act(clause, form)

    def topic_claim(self, topic: str) -> str:
        return claims.topic(topic, self.rules.claims)

    def exception_claim(self, exception: str) -> str:
        return claims.exception(exception, self.rules.claims)

    def exception_as_act(self, exception: str) -> str:
        return claims.exception_as_act(exception, self.rules.claims)


PACK = English
