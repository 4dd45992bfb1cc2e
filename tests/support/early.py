"""What keeps the early compaction module from loading. `doctor` and the real Claude Code are both held to these."""

FORBIDDING_POLICIES = [
    {"pluginConfigs": {"cc-plugin-sec-default@builtin": {"options": {"allowManagedModsOnly": True}}}},
    {"allowManagedHooksOnly": True},
    {"strictPluginOnlyCustomization": ["mcp"]},
    {"strictKnownMarketplaces": []},
    {"blockedMarketplaces": [{"source": "skills-dir"}]},
]
HARMLESS_POLICY = {"strictKnownMarketplaces": [{"source": "skills-dir"}], "permissions": {"deny": ["WebFetch"]}}
FORBIDDING_SETTINGS = [{"disableAllHooks": True}, {"enabledPlugins": {"compactkit-early@skills-dir": False}}]
FORBIDDING_VARIABLES = ["CLAUDE_CODE_SAFE_MODE", "CLAUDE_CODE_SIMPLE"]
WITHHOLDS_COMPACTION = [
    ({}, False),
    ({"env": {}}, False),
    ({"permissions": {}}, True),
    ({"cleanupPeriodDays": 20}, True),
    ({**HARMLESS_POLICY, "prependPlugins": []}, False),
    ({"prependPlugins": ["cc-plugin-sec-default@builtin"]}, True),
    ({"prependPlugins": ["sec-default@builtin"]}, True),
]
"""Managed settings that load the module, and whether they keep the `session.compact` event from it."""
