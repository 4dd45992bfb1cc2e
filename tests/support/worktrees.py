"""The layouts in which people keep several worktrees."""

from pathlib import Path

from tests.support.run import git, write


def two_checkouts(folder, layout):
    """Commits the current repository, and checks out `main` and `feature`. `layout` is "siblings" or a bare clone."""
    git("add", "--all")
    git("commit", "--allow-empty", "-m", "Start")
    if layout == "siblings":
        git("worktree", "add", str(folder / "feature"))
        return Path.cwd(), folder / "feature"
    project = folder / "project"
    git("clone", "--bare", ".", str(project / layout))
    if layout == ".bare":
        write(project / ".git", "gitdir: ./.bare\n")
    git("worktree", "add", str(project / "main"), "main", cwd=project / layout)
    git("worktree", "add", str(project / "feature"), cwd=project / layout)
    return project / "main", project / "feature"
