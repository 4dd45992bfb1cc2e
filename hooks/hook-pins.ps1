# hook.ps1 sources this file and shares its variables.
# What each hook-AGENT-pins.ps1 shares. The event `pin` acknowledges a prompt's pin lines, and `subagent` gives the pins
# to a subagent that is starting. That file defines Test-OwnCall and Format-Notice.
$Agent = $Agent -replace '-pins$', ''
$Job = @('pins')

# Matches wherever core/brief/pins.py may find a line.
$PinLine = '(^\s*(/\S+\s+)?|\n ?|</[a-z_-]+> *|<pasted_content[^>]*>)([-*\u2022] |\d\d?[.)] )?(pin|unpin|forget) ?[:\uff1a]'

function Test-ShouldRun {
    if (-not (Test-OwnCall)) { return $false }
    $HookEvent -eq 'subagent' -or ($HookEvent -eq 'pin' -and (Get-Field 'prompt') -match $PinLine)
}

# An older compactkit still puts pins in the brief, and only lacks these two events.
function Get-ReplyWithoutCompactkit {
    if ($TooOld) { return }
    Save-Failure 'compactkit could not be started, so pins were not taken or passed on'
    if ($HookEvent -ne 'pin' -or -not (Request-Event)) { return }
    Format-Notice ('compactkit: pins will not be restored, because compactkit is missing or failed. ' +
        'Install it, or run `compactkit doctor`.')
}
