"""The files that compactkit generates in a setup's own folder, and the guard of a local one against `git clean`."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from compactkit.config import Config
from compactkit.core.errors import UserError
from compactkit.core.gate import gate_of
from compactkit.edits.entries import Block, Entry, WholeFile
from compactkit.edits.lines import is_blank, with_lf
from compactkit.install.git import Checkout
from compactkit.install.plan import Plan
from compactkit.model.files import data_text
from compactkit.model.scope import Scope

_EMPTY_REPOSITORY = {
    "HEAD": "ref: refs/heads/compactkit-guards-against-git-clean\n",
    "objects/.keep": "",
    "refs/.keep": "",
}

_IGNORE = ".gitignore"
_IGNORE_ALL = "# Set up with --local: nothing here is committed.\n*\n"
_GENERATED = re.compile(
    r"compactkit's launcher|hook\.(sh|ps1) sources this|\"budget\":|cannot run a script with CRLF|Set up with --local"
)
"""A phrase from each of our generated files, to recognise one that no receipt lists."""


def guard_folder(plan: Plan, scope: Scope) -> None:
    """Keeps `git clean` from deleting a local setup's folder, which holds the only copy of its rules and config.

    `git clean -fdX` deletes every ignored file, but skips a folder that is a repository of its own. So the folder gets
    the least that git takes for one. Like the rules, that outlasts an `uninstall`, so no receipt lists it.
    """
    checkout = Checkout(scope.root)
    exclusions = _exclusions(checkout, scope)
    if not exclusions or scope.folder.is_symlink() or _is_users_repository(plan, scope):
        return
    # `git add --all` fails on an empty repository that is not ignored.
    if pattern := checkout.unignoring_pattern(scope.folder):
        stop_guarding(plan, scope)
        plan.note(
            f"`git clean -X` would delete your rules in {scope.folder.name}/, and `{pattern}` prevents our guard. "
            f"Add the line `/{scope.folder.name}/` below that pattern, then run `compactkit sync`."
        )
        return
    for exclusion in exclusions:
        plan.write(exclusion.path, exclusion.put_first(plan.read(exclusion.path) or ""), exclusion.why)
    for name, text in _EMPTY_REPOSITORY.items():
        plan.write(scope.folder / ".git" / name, text)


def stop_guarding(plan: Plan, scope: Scope) -> None:
    if _is_users_repository(plan, scope):
        return
    for name in _EMPTY_REPOSITORY:
        plan.write(scope.folder / ".git" / name, None)
    for exclusion in _exclusions(Checkout(scope.root), scope):
        if text := plan.read(exclusion.path):
            plan.write(exclusion.path, exclusion.revert(text, {"gap": 0}), exclusion.why)


def _exclusions(checkout: Checkout, scope: Scope) -> list[Block]:
    """git does not read the folder's own .gitignore once the folder is a repository."""
    return checkout.exclude_entries([scope.folder], "compactkit-local-folder")


def _is_users_repository(plan: Plan, scope: Scope) -> bool:
    """Whether the user keeps the folder under version control, perhaps by committing to our empty repository."""
    git_folder = scope.folder / ".git"
    if git_folder.is_file() or git_folder.is_symlink() or (git_folder / "refs/heads").exists():
        return True
    return plan.read(git_folder / "HEAD") not in (None, _EMPTY_REPOSITORY["HEAD"])


def generated_files(plan: Plan, scope: Scope, config: Config, wrote: Callable[[Path], bool]) -> list[Entry]:
    """`wrote` says whether the receipt lists a file as ours."""
    texts = launcher_scripts(config.agents)
    texts["options.json"] = config.brief_options()
    texts[".gitattributes"] = "# A shell cannot run a script with CRLF.\n* text=auto eol=lf\n"
    for name in texts:
        _refuse_to_overwrite(plan, scope.folder / name, wrote)
    if scope.kind == "local":  # not an entry: it must outlast an uninstall, as the config and the rules do
        _refuse_to_overwrite(plan, scope.folder / _IGNORE, wrote)
        plan.write(scope.folder / _IGNORE, _IGNORE_ALL)
        guard_folder(plan, scope)
    return [WholeFile(scope.folder / name, text, generated=True) for name, text in texts.items()]


def launcher_scripts(agents: Iterable[str]) -> dict[str, str]:
    """The text of each by its name. They are the same on every system."""
    needs_only_sh = all(gate_of(name).needs_sh for name in agents)
    scripts = ["hook.sh"] if needs_only_sh else ["hook.sh", "hook.ps1"]
    return {name: data_text(f"hooks/{name}") for name in scripts}


def stop_ignoring(plan: Plan, scope: Scope) -> None:
    path = scope.folder / _IGNORE
    if not path.is_symlink() and with_lf(plan.read(path) or "") == _IGNORE_ALL:
        plan.write(path, None)
    if scope.kind == "local":
        stop_guarding(plan, scope)


def _refuse_to_overwrite(plan: Plan, path: Path, wrote: Callable[[Path], bool]) -> None:
    """A generated file may replace only an earlier copy of itself, and never the target of a link."""
    text = plan.read(plan.guard(path))
    if is_blank(text):
        return
    is_ours = wrote(path) or _GENERATED.search(text or "")
    if is_ours and not path.is_symlink():
        return
    raise UserError("compactkit needs this name, and did not write this file", "Move it out of the way.", path)
