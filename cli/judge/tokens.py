"""Which of the config's tokens a report has used, and which are spent."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...providers.config import Config
from ...providers.decision import messages
from ..preview.document import Preview
from ..report.findings import Finding, Grade, Status


def given_for(finding: Finding, config: Config) -> str:
    """Returns the first of the finding's tokens that the config has, or ""."""
    return next(filter(config.gives, finding.tokens), "")


def spent(preview: Preview, findings: Sequence[Finding], config: Config) -> frozenset[str]:
    """Returns the tokens that are known to approve nothing. Those that share a key go together."""
    scope = preview.run and preview.run.scope
    if preview.failed or not config.tokens or (scope and (scope.targets or scope.excludes)):
        return frozenset()
    used = {part for each in findings for token in each.tokens for part in token.split(",")}
    at_stake = (each for each in findings if each.status is not Status.OK or each.grade is Grade.MAY_REPLACE)
    # These may need a token that this preview cannot work out.
    unsure = {
        messages.key_stem(each.name)
        for each in at_stake
        if not each.tokens or each.grade is Grade.MAY_REPLACE
    }
    needed = {config.tokens[token] for token in used & config.tokens.keys()} - {""}

    def is_spent(token: str, key: str) -> bool:
        return not (token in used or key in needed or (key.rpartition("-")[0] in unsure if key else unsure))

    return frozenset(token for token, key in config.tokens.items() if is_spent(token, key))


def warnings(spent: frozenset[str], config: Config) -> Iterator[str]:
    """Yields a warning for each key under steady:approve whose token is spent."""
    for key in sorted({config.tokens[token] for token in spent} - {""}):
        command = config.command("rm", "--path", f"steady:approve.{key}")
        yield f"A token in the config approves nothing here. To remove it: {command}"
