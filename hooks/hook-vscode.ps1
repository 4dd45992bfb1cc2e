# hook.ps1 sources this file and shares its variables.
# No hook marks most of VS Code's compactions. This counts their signs in the window's log and in the saved chat, and
# starts compactkit when a count has changed. agents/vscode/signs/ then decides whether this chat is owed a brief.

$LoggedSign = 'ConversationHistory(]|Summarizer] (.*Summarization usage|background compaction completed))'
$SavedSign = '"toolCallRoundId":|"Compacted conversation"'
$RulesAreDue = $false
# VS Code would move a longer text to a file.
if ($HookEvent -eq 'tool') { $MaxRulesBytes = 7500 }

# The editor keeps its logs open for writing.
function Read-Log([string]$Path) {
    if (-not [IO.File]::Exists($Path)) { return '' }
    $reader = [IO.StreamReader]::new([IO.File]::Open($Path, 'Open', 'Read', 'ReadWrite, Delete'), $Utf8)
    try { $reader.ReadToEnd() } finally { $reader.Dispose() }
}

# The log of the window that last ran a hook for this chat.
function Find-Log([string]$Data, [string]$Id) {
    $logs = [IO.DirectoryInfo]::new("$Data/logs")
    if (-not $logs.Exists) { return '' }
    $hookLogs = $logs.GetFiles('GitHub Copilot Chat Hooks.log', [IO.SearchOption]::AllDirectories)
    foreach ($file in $hookLogs | Sort-Object LastWriteTimeUtc -Descending) {
        if ((Read-Log $file.FullName).Contains($Id)) { return "$($file.DirectoryName)/GitHub Copilot Chat.log" }
    }
    ''
}

# The record's one line: a version, the last event, the two counts, the number of compactions answered, and the log.
function Read-Record([string]$Path) {
    $fields = (Read-Log $Path).TrimEnd("`n") -split ' ', 6
    if ($fields.Count -lt 6) { $fields = '1', '', '0', '0', '0', '' }
    @{ Event = $fields[1]; Logged = [int]$fields[2]; Saved = [int]$fields[3]; Answered = [int]$fields[4]; Log = $fields[5] }
}

function Test-NewSigns([string]$Data, [string]$SavedChat, [string]$Id) {
    $record = "$Markers/seen.$Id"
    $was = Read-Record $record
    $log = $was.Log
    # A reloaded window has a new log, in which the prompt's own hook may not be written yet.
    if ("$HookEvent $($was.Event)" -ne 'tool tool') { $log = [string](Select-First (Find-Log $Data $Id) $log) }
    if ($log -ne $was.Log) { $was.Logged = 0 }
    $logged = [regex]::Matches((Read-Log $log), $LoggedSign).Count

    # A rougher decision, for where compactkit is missing: it cannot tell whose a logged summary is.
    $script:RulesAreDue = $Marked -or ($was.Event -and $logged -gt $was.Logged)
    $answered = $was.Answered + [int]$script:RulesAreDue
    $saved = $was.Saved
    if ([IO.File]::GetLastWriteTimeUtc($SavedChat) -ge [IO.File]::GetLastWriteTimeUtc($record)) {
        $text = Read-Log $SavedChat
        $saved = [regex]::Matches($text, $SavedSign).Count
        $summaries = @([regex]::Matches($text, '"toolCallRoundId":"[^"]+"') | Select-Object -ExpandProperty Value -Unique).Count
        if ($summaries -gt $answered) { $script:RulesAreDue, $answered = $true, $summaries }
    }

    # Of parallel calls, one may find the record locked. The other then writes the same.
    try { Save-Text $record "1 $HookEvent $logged $saved $answered $log`n" } catch { if (-not $Marked) { return $false } }
    $Marked -or $logged -ne $was.Logged -or $saved -ne $was.Saved
}

# A tool that fails takes the brief with it. compactkit notes which call carried the last one, until that call has ended.
function Confirm-LastBrief([string]$Transcript, [string]$Id) {
    $carrier = "$Markers/carrier.$Id"
    $call = (Read-Log $carrier).Trim()
    if (-not $call) { return }
    $ending = [regex]::Match((Read-Log $Transcript), '"toolCallId":"' + [regex]::Escape($call) + '","success":(\w+)')
    if (-not $ending.Success -and $HookEvent -ne 'prompt') { return }
    # Of parallel calls, only one can open it.
    try { [IO.FileStream]::new($carrier, 'Open', 'Read', 'None', 1, 'DeleteOnClose').Dispose() } catch { return }
    if ($ending.Groups[1].Value -eq 'false') { $script:Marked = '{"wasLost":true}' }
}

function Test-ShouldRun {
    # Copilot CLI runs these hooks too, has hooks of its own, and names no such transcript.
    $transcript = (Get-Field 'transcript_path').Replace('\', '/')
    if ($transcript -notmatch '^((.*)/User/.*)/GitHub\.copilot-chat/transcripts/([\w-]+)\.jsonl$') { return $false }
    $storage, $data, $id = $Matches[1], $Matches[2], $Matches[3]
    if ($HookEvent -eq 'mark') {
        Write-Marker $id $transcript
        return $false
    }
    $null = Request-Pending 'session_id'
    Confirm-LastBrief $transcript $id
    # core/rest.py writes this file if a tool's result could not hold all of the brief.
    $owesTheRest = $HookEvent -eq 'prompt' -and [IO.File]::Exists("$Markers/rest.$id")
    (Test-NewSigns $data "$storage/chatSessions/$id.jsonl" $id) -or $owesTheRest
}

function Get-RulesReply([string]$Rules) {
    if (-not $RulesAreDue) { return '' }
    Format-Context $(if ($HookEvent -eq 'tool') { 'PreToolUse' } else { 'UserPromptSubmit' }) $Rules
}
