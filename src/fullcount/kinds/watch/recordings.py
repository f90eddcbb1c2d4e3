"""Open a watcher's recording that names no job, as the first ones did not.

Such a recording has, for each window, a reply for every rule in the order of asking. It names
neither the rules nor the retries, so only asking in that order again tells whose each reply is.
"""

from dataclasses import replace

from fullcount.kinds.watch.events import Job, Ruling
from fullcount.kinds.watch.judge import Judge, Judging
from fullcount.kinds.watch.strategies import Level


class AsksEveryRule(Judge):
    """It settles no rule without the model, and cuts no `quiet` example out of the speech."""

    def judge(self, job: Job, level: Level) -> Judging:
        rules = [replace(rule, quiet=()) for rule in job.rules]
        return super().judge(replace(job, rules=rules), level)

    def settled(self, job: Job) -> dict[str, Ruling]:
        return {}
