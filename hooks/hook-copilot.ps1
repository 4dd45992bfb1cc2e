# hook.ps1 sources this file and shares its variables.
if ($env:COPILOT_PROJECT_DIR) { $Project = $env:COPILOT_PROJECT_DIR }

# Whether the main agent's last compaction in this log had no brief after it.
function Test-LacksBrief([string]$Log) {
    $signs = '^\{"type":"(session\.compaction_start"|hook\.end".*compactkit: restored after compaction)'
    $last = Select-String -LiteralPath $Log -Pattern $signs -CaseSensitive |
        Where-Object { -not $_.Line.Contains('"agentId":') } |
        Select-Object -Last 1
    $last -and $last.Line.StartsWith('{"type":"session.')
}

# A fork resumes a copy of its parent's log under a new id, for which `preCompact` left no marker.
function Set-PendingIfOwed {
    $id = Get-Field 'sessionId'
    if (-not (Test-Pair 'source' 'resume') -or -not (Test-SessionId $id)) { return }
    $log = "$(Select-First $env:COPILOT_HOME "$UserHome/.copilot")/session-state/$id/events.jsonl"
    if ([IO.File]::Exists($log) -and (Test-LacksBrief $log)) { Write-Marker $id $log }
}

function Test-ShouldRun {
    switch ($HookEvent) {
        'start' { Set-PendingIfOwed; $false }
        'mark' { Set-Pending 'sessionId'; $false }
        # core/rest.py writes this file if a tool's result could not hold all of the brief.
        'prompt' { (Request-Pending 'sessionId') -or [IO.File]::Exists("$Markers/rest.$(Get-Field 'sessionId')") }
        default { Request-Pending 'sessionId' }
    }
}

function Format-Notice([string]$Notice) { if ($Notice) { Format-Json @{ type = 'progress'; message = $Notice } } }

function Get-RulesReply([string]$Rules) {
    if (-not $Marked) { return '' }
    $lines = @(Format-Notice (Get-RulesNotice $Rules))
    if ($Rules) { $lines += Format-Json @{ additionalContext = $Rules } }
    $lines -join "`n"
}
