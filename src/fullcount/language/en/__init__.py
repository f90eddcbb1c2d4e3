"""English."""

from fullcount.language.en import claims
from fullcount.language.pack import Pack


class English(Pack):
    def act_claim(self, clause: str) -> str:
        return claims.act(clause, self.rules.claims)

    def topic_claim(self, topic: str) -> str:
        return claims.topic(topic, self.rules.claims)

    def exception_claim(self, exception: str) -> str:
        return claims.exception(exception, self.rules.claims)


PACK = English
