"""Codex."""

from compactkit.agents import base


class Codex(base.Agent):
    name = "codex"
    title = "Codex"
    program = "codex"
    package = "@openai/codex"
    tested = "0.177.3"
    compact_command = "/compact"
    shell_variable = "CODEX_THREAD_ID"
    trusts_hooks_by_place = True

    @property
    def hook(self) -> base.HookPart:
        from compactkit.agents.codex import hook

        return hook

    @property
    def transcript(self) -> base.TranscriptPart:
        from compactkit.agents.codex import transcript

        return transcript

    @property
    def logs(self) -> base.LogsPart:
        from compactkit.agents.codex import logs

        return logs

    @property
    def install(self) -> base.InstallPart:
        from compactkit.agents.codex import install

        return install

    @property
    def window(self) -> base.WindowPart:
        from compactkit.agents.codex import window

        return window

    @property
    def window_setting(self) -> base.WindowSettingPart:
        from compactkit.agents.codex import install

        return install

    @property
    def checks(self) -> base.ChecksPart:
        from compactkit.agents.codex import checks

        return checks

    @property
    def launch(self) -> base.LaunchPart:
        from compactkit.agents.codex import launch

        return launch

    @property
    def restart(self) -> base.RestartPart:
        from compactkit.agents.codex import launch

        return launch

    @property
    def mock_api(self) -> base.MockApi:
        from compactkit.agents.codex import mock_api

        return mock_api


AGENT = Codex()
