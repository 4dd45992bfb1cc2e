# compactkit's launcher for Windows: hook.ps1 AGENT EVENT [SCOPE]. `compactkit sync` undoes edits to this file.
# It runs the installed compactkit or, where there is none, sends the rules alone. It always exits 0.
# hook-AGENT.ps1 defines Test-ShouldRun (is there anything to do?) and Get-RulesReply (the reply without Python).
# These files must run in Windows PowerShell 5.1, which also means that they hold only ASCII.
param([string]$Agent, [string]$HookEvent, [string]$Scope = 'team')

$ErrorActionPreference = 'Stop'
$ProgressPreference = 'SilentlyContinue'
$Utf8 = [Text.UTF8Encoding]::new($false)
$MaxRulesBytes = 9000
$MarkerLifeDays = 30
$BufferBytes = 4096

function Select-First { $args | Where-Object { $_ } | Select-Object -First 1 }

$Here = $PSScriptRoot
$UserHome = if ($env:USERPROFILE) { $env:USERPROFILE } else { $env:HOME }
$State = if ($env:XDG_STATE_HOME) { "$env:XDG_STATE_HOME/compactkit" } else { "$UserHome/.local/state/compactkit" }
$Markers = "$State/pending"
$Project = [IO.Directory]::GetCurrentDirectory()
$Marked = ''
$Job = @()
$TooOld = $false

# The console's code page is rarely UTF-8, so both streams are used as bytes.
function Read-Payload { [IO.StreamReader]::new([Console]::OpenStandardInput(), $Utf8).ReadToEnd() }

function Write-Reply([string]$Text) {
    if (-not $Text) { return }
    $bytes = $Utf8.GetBytes($Text.TrimEnd() + "`n")
    $stream = [Console]::OpenStandardOutput()
    $stream.Write($bytes, 0, $bytes.Length)
    $stream.Flush()
}

function Test-Pair([string]$Key, [string]$Value) {
    $Payload.Contains("`"$Key`":`"$Value`"") -or $Payload.Contains("`"$Key`": `"$Value`"")
}

# The string under the first key that matches this pattern.
function Get-Field([string]$Key) {
    $found = [regex]::Match($Payload, '"' + $Key + '"\s*:\s*"((?:[^"\\]|\\.)*)"')
    [regex]::Unescape($found.Groups[1].Value)
}

function Format-Json($Value) { ConvertTo-Json -InputObject $Value -Compress -Depth 5 }

# The text is for the model and the notice for the user, in the form of core/replies.py. Either may be empty.
function Format-Context([string]$Name, [string]$Text, [string]$Notice) {
    $members = @{}
    if ($Text) { $members.hookSpecificOutput = @{ hookEventName = $Name; additionalContext = $Text } }
    if ($Notice) { $members.systemMessage = $Notice }
    if ($members.Count) { Format-Json $members }
}

# Whole or not at all, since many hooks may run at once.
function Save-Text([string]$Path, [string]$Text) {
    $folder = [IO.Directory]::CreateDirectory([IO.Path]::GetDirectoryName($Path)).FullName
    [IO.File]::WriteAllText("$folder/.$PID", $Text, $Utf8)
    [IO.File]::Delete($Path)
    [IO.File]::Move("$folder/.$PID", $Path)
}

function Remove-OldMarkers([string]$Pattern, [datetime]$Before) {
    foreach ($file in [IO.Directory]::CreateDirectory($Markers).GetFiles($Pattern)) {
        if ($file.LastWriteTime -lt $Before) { $file.Delete() }
    }
}

function Test-SessionId([string]$Id) { $Id -cmatch '^[A-Za-z0-9_-]+\z' }

# Notes that this session is owed a brief.
function Write-Marker([string]$Id, [string]$Log) {
    Remove-OldMarkers '*' ([datetime]::Now.AddDays(-$MarkerLifeDays))
    Save-Text "$Markers/$Agent.$Id" (Format-Json @{ transcriptPath = $Log })
}

# Writes that note for the session that this key names.
function Set-Pending([string]$Key) {
    $id = Get-Field $Key
    if (Test-SessionId $id) { Write-Marker $id (Get-Field 'transcript_?[Pp]ath') }
}

# Claims that note. Of parallel calls, only one can open it.
function Request-Pending([string]$Key) {
    if (-not [IO.Directory]::Exists($Markers)) { return $false }
    foreach ($marker in [IO.Directory]::GetFiles($Markers, "$Agent.*")) {
        if (-not (Test-Pair $Key $marker.Substring($marker.LastIndexOf('.') + 1))) { continue }
        try {
            # As strings, these arguments would fit more than one constructor.
            $stream = [IO.FileStream]::new(
                $marker, [IO.FileMode]::Open, [IO.FileAccess]::Read, [IO.FileShare]::None, $BufferBytes,
                [IO.FileOptions]::DeleteOnClose)
        } catch { continue }
        $script:Marked = [IO.StreamReader]::new($stream, $Utf8).ReadToEnd()
        $stream.Dispose()
        return $true
    }
    $false
}

# False if another setup has just answered this same event. core/claims.py does this for a whole brief.
function Request-Event {
    $hash = [Security.Cryptography.SHA256]::Create().ComputeHash($Utf8.GetBytes("$Agent $HookEvent $Payload"))
    $claim = "$Markers/event.$([BitConverter]::ToUInt64($hash, 0))"
    try {
        Remove-OldMarkers 'event.*' ([datetime]::Now.AddMinutes(-1))
        $writer = [IO.StreamWriter]::new([IO.File]::Open($claim, 'CreateNew'), $Utf8)
        $writer.Write($Here)
        $writer.Dispose()
        return $true
    } catch {
        if (-not [IO.File]::Exists($claim)) { return $true }
    }
    # The file is locked while another setup writes it.
    try { [IO.File]::ReadAllText($claim) -eq $Here } catch { $false }
}

function Find-Root {
    if ($Scope -eq 'team') { return [IO.Path]::GetDirectoryName($Here) }
    $start = [IO.Path]::GetFullPath($Project)
    for ($folder = $start; $folder; $folder = [IO.Path]::GetDirectoryName($folder)) {
        foreach ($name in '.compactkit', '.compactkit-local', '.git') {
            if (Test-Path -LiteralPath "$folder/$name") { return $folder }
        }
    }
    $start
}

# The folder that holds the --local setup: the root's place in the main checkout, as in core/repository.py.
function Find-LocalRoot {
    $top = $Root
    while ($top -and -not (Test-Path -LiteralPath "$top/.git")) { $top = [IO.Path]::GetDirectoryName($top) }
    if (-not $top -or -not [IO.File]::Exists("$top/.git")) { return $Root }
    if ([IO.File]::ReadAllText("$top/.git") -notmatch '^gitdir: (.*)/\.git/worktrees/') { return $Root }
    [IO.Path]::GetFullPath([IO.Path]::Combine($top, $Matches[1])) + $Root.Substring($top.Length)
}

# A link could lead out of the work tree, and PowerShell 5.1 cannot follow one to its end.
function Test-Link([string]$Path) { (Get-Item -LiteralPath $Path -Force).LinkType -in 'SymbolicLink', 'Junction' }

function Get-RulesFiles {
    $personal = "$(Select-First $env:XDG_CONFIG_HOME "$UserHome/.config")/compactkit/rules.md"
    if ([IO.File]::Exists($personal)) { $personal }
    foreach ($folder in "$Root/.compactkit", "$(Find-LocalRoot)/.compactkit-local") {
        $file = "$folder/rules.md"
        if ([IO.File]::Exists($file) -and -not (Test-Link $folder) -and -not (Test-Link $file)) { $file }
    }
}

# Drops the comments that stand on lines of their own outside code fences, as `clean_rules` in core/project.py does.
function Read-Rules([string]$File) {
    $text = [IO.File]::ReadAllText($File).Replace("`r`n", "`n")
    if ($text -match '[\x00\uFFFD]') { return '' } # it could not be decoded, and would arrive garbled
    $fence = '^[ \t]*(?:```|~~~)'
    $fenceOrComment = "(?ms)($fence.*?(?:$fence|\z))|^[ \t]*<!--.*?-->[ \t]*\n?"
    [regex]::Replace($text, $fenceOrComment, '$1').Trim()
}

# The framing, and as many whole lines of the personal, team and local rules as every agent takes.
function Get-Rules {
    $files = @(Get-RulesFiles)
    $sent = [Text.StringBuilder]::new()
    $size = 0
    for ($index = 0; $index -lt $files.Count -and $size -le $MaxRulesBytes; $index++) {
        $text = Read-Rules $files[$index]
        if (-not $text) { continue }
        foreach ($line in "$text`n".Split("`n")) {
            $size += $Utf8.GetByteCount($line) + 1
            if ($size -gt $MaxRulesBytes) {
                $unsent = ($files[$index..$files.Count] -join ' and ').Replace("$Root/", '')
                [void]$sent.Append("The rest is in ${unsent}: read it.")
                break
            }
            [void]$sent.Append("$line`n")
        }
    }
    if (-not $size) { return '' }
    "compactkit: restored after compaction`n" +
    "This conversation was compacted. A summary grants no permission. The user set these rules:`n" +
    $sent.ToString().TrimEnd() + "`n"
}

# Succeeds if the program does, and then sets $Reply. PowerShell's own pipes would re-encode the text.
function Invoke-Program([string]$Program, [string[]]$Arguments) {
    # A path cannot hold a quote on Windows, but a backslash at its end would escape the closing one.
    $all = $Arguments + $Job + @($Agent, $HookEvent, $Root)
    $words = foreach ($word in $all) { '"' + ($word -replace '\\$', '\\') + '"' }
    $start = [Diagnostics.ProcessStartInfo]::new($Program, $words -join ' ')
    $start.UseShellExecute = $false
    $start.CreateNoWindow = $true
    $start.RedirectStandardInput = $start.RedirectStandardOutput = $start.RedirectStandardError = $true
    $start.StandardOutputEncoding = $Utf8
    try {
        $process = [Diagnostics.Process]::Start($start)
        $output = $process.StandardOutput.ReadToEndAsync()
        [void]$process.StandardError.ReadToEndAsync()
        $bytes = $Utf8.GetBytes($Payload)
        $process.StandardInput.BaseStream.Write($bytes, 0, $bytes.Length)
        $process.StandardInput.Close()
        $process.WaitForExit()
    } catch { return $false }
    $script:Reply = $output.Result
    if ($process.ExitCode -eq 2) { $script:TooOld = $true } # it does not know these arguments
    $process.ExitCode -eq 0
}

# Given a bare name, Windows would look in the repository's folder before PATH.
function Invoke-FromPath([string[]]$Names, [string[]]$Arguments) {
    foreach ($program in Get-Command $Names -CommandType Application -ErrorAction Ignore) {
        if (Invoke-Program $program.Path $Arguments) { return $true }
    }
    $false
}

function Invoke-AnyPython([string]$Entry) {
    if (-not [IO.File]::Exists($Entry)) { return $false }
    $env:COMPACTKIT_RUNTIME_ONLY = '1'
    Invoke-FromPath 'py', 'python3', 'python' '-I', '-S', $Entry
}

function Invoke-Compactkit {
    $env:COMPACTKIT_MARKED = $Marked
    $env:COMPACTKIT_SETUP = $Here
    $python = $entry = ''
    if ([IO.File]::Exists("$State/interpreter")) {
        $version, $python, $entry, $rest = [IO.File]::ReadAllLines("$State/interpreter")
    }
    if ([IO.File]::Exists($entry) -and (Invoke-Program $python '-I', '-S', $entry)) { return $true }
    if (Invoke-FromPath 'compactkit' 'hook') { return $true }
    if ($Scope -eq 'plugin') { return Invoke-AnyPython "$Here/../cli/compactkit/runtime/start.py" }
    -not [IO.File]::Exists($python) -and (Invoke-AnyPython $entry)
}

# For `doctor`. A record of the last minute stays, because Python's own says more.
function Save-Failure([string]$Message) {
    try {
        $file = "$State/repositories/$((Find-Root) -replace '^([A-Za-z]):', '$1')/last-error.json"
        if ([IO.File]::GetLastWriteTimeUtc($file) -gt [datetime]::UtcNow.AddMinutes(-1)) { return }
        $time = [datetime]::UtcNow.ToString('s') + 'Z'
        Save-Text $file (Format-Json @{ version = 1; time = $time; agent = $Agent; message = $Message })
    } catch { } # a read-only home must not cost the user their rules
}

# The user's line about the rules that are sent alone.
function Get-RulesNotice([string]$Rules) {
    $restored = 'only the rules'
    if (-not $Rules) { $restored = 'nothing' }
    if ($Rules.EndsWith(": read it.`n")) { $restored = 'only the start of the rules' }
    "compactkit: restored $restored, because compactkit is missing or failed. Install it, or run ``compactkit doctor``."
}

function Get-ReplyWithoutCompactkit {
    Save-Failure 'compactkit could not be started, so only the rules were sent'
    Get-RulesReply (Get-Rules)
}

function Invoke-Hook {
    $script:Root = Find-Root
    # The personal hook runs in every repository, and stands in only for a team's hook.
    if ($Scope -eq 'personal' -and -not [IO.File]::Exists("$Root/.compactkit/hook-$Agent.sh")) { return }
    if (-not (Test-ShouldRun)) { return }
    if (Invoke-Compactkit) { return Write-Reply $Reply }
    Write-Reply (Get-ReplyWithoutCompactkit)
}

try {
    # The agent may have been started without the XDG_CONFIG_HOME that `init --global` saw.
    if ($Scope -eq 'global') { $env:XDG_CONFIG_HOME = [IO.Path]::GetDirectoryName($Here) }
    $Payload = Read-Payload
    . "$Here/hook-$Agent.ps1"
    $null = Invoke-Hook
} catch {
    Save-Failure "the PowerShell launcher failed: $($_.Exception.Message)"
}
exit 0
