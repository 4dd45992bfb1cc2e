"""Keeps `git clean` from deleting a local setup's folder, which holds the only copy of its rules and config.

`git clean -fdX` deletes every ignored file, but skips a folder that is a repository of its own. So the folder gets
the least that git takes for one. Like the rules, that outlasts an `uninstall`, so no receipt lists it.
"""

from compactkit.edits.entries import Block
from compactkit.install.git import Checkout
from compactkit.install.plan import Plan
from compactkit.model.scope import Scope

_EMPTY_REPOSITORY = {
    "HEAD": "ref: refs/heads/compactkit-guards-against-git-clean\n",
    "objects/.keep": "",
    "refs/.keep": "",
}


def guard_folder(plan: Plan, scope: Scope) -> None:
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
