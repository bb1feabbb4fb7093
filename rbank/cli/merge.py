"""`rbank merge`"""

from typing import Annotated

from rbank.cli import options
from rbank.cli.pools import open_bank
from rbank.cli.views.terminal import print_json, print_text
from rbank.text.plain import plural


def command(
    pools: Annotated[
        list[str], options.paths_argument("POOL", "The pools to bring in. They are not changed.")
    ],
    pool: options.PoolPath = None,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Merge other pools into this one.

    It brings their lessons, runs, working memory and votes, and what was forgotten there.

    Example: `rbank merge laptop.json ci.json`
    """
    bank = open_bank(pool)
    result = bank.merge(*pools, dry_run=dry_run)
    if as_json:
        print_json({**result._asdict(), "renamed": [{"from": old, "to": new} for old, new in result.renamed]})
        return
    counts = f"{plural(result.added, 'lesson')}, {plural(result.episodes, 'episode')}"
    counts += f" and {plural(result.contexts, 'context')}"
    lines = [f"{'Would merge' if dry_run else 'Merged'} {counts} into {bank.pools.main.name}."]
    if result.removed:
        lines.append(f"Forgotten or consolidated on the other side: {plural(result.removed, 'lesson')}.")
    lines += [f"Two lessons had the id {old}; the newer is {new}." for old, new in result.renamed]
    print_text("\n".join(lines) + "\n")
