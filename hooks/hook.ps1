# compactkit's launcher for Windows: hook.ps1 AGENT EVENT [SCOPE]. `compactkit sync` undoes edits to this file.
# It does what hook.sh does, in Windows PowerShell 5.1 or later, and so holds only ASCII.
# Windows refuses unsigned scripts by default, so each hook command sets the execution policy to Bypass to run this one.
# That lasts for the hook's own process, changes no setting, and gives way to a Group Policy.
# In Claude Code's settings, the marks around two commands make PowerShell skip them as comments.
param([string]$Agent, [string]$HookEvent, [string]$Scope = 'team')

$ErrorActionPreference = 'SilentlyContinue'
$Utf8 = [Text.UTF8Encoding]::new($false)
$UserHome = if ($env:USERPROFILE) { $env:USERPROFILE } else { $env:HOME }
$State = if ($env:XDG_STATE_HOME) { "$env:XDG_STATE_HOME/compactkit" } else { "$UserHome/.local/state/compactkit" }
# The console's code page is rarely UTF-8, so every stream is used as bytes.
$Payload = [IO.StreamReader]::new([Console]::OpenStandardInput(), $Utf8).ReadToEnd()

# A tool call matters only if a compaction left a marker for its session. VS Code's compactions leave none.
if ($HookEvent -eq 'tool' -and $Agent -ne 'vscode') {
    $markers = Get-ChildItem -LiteralPath "$State/pending", "$env:TEMP/compactkit-$env:USERNAME/pending" -Filter "$Agent.*"
    if (-not ($markers | Where-Object { $Payload.Contains('"' + $_.Extension.TrimStart('.') + '"') })) { exit 0 }
}

function Write-Bytes([IO.Stream]$Stream, [string]$Text) {
    $bytes = $Utf8.GetBytes($Text)
    $Stream.Write($bytes, 0, $bytes.Length)
    $Stream.Flush()
}

# If the program succeeds, prints its reply and exits.
function Invoke-Program([string]$Program, [string[]]$Arguments) {
    $words = foreach ($word in $Arguments + @($Agent, $HookEvent, $Scope, $PSScriptRoot)) { '"' + $word + '"' }
    $start = [Diagnostics.ProcessStartInfo]::new($Program, $words -join ' ')
    $start.UseShellExecute = $false
    $start.CreateNoWindow = $true
    $start.RedirectStandardInput = $start.RedirectStandardOutput = $start.RedirectStandardError = $true
    $start.StandardOutputEncoding = $Utf8
    try {
        $process = [Diagnostics.Process]::Start($start)
        $reply = $process.StandardOutput.ReadToEndAsync()
        [void]$process.StandardError.ReadToEndAsync()
        Write-Bytes $process.StandardInput.BaseStream $Payload
        $process.StandardInput.Close()
        $process.WaitForExit()
    } catch { return }
    if ($process.ExitCode -ne 0) { return }
    Write-Bytes ([Console]::OpenStandardOutput()) $reply.Result
    exit 0
}

# The working folder, or a relative folder on PATH, would let the repository supply a program.
$separator = [IO.Path]::PathSeparator
$env:PATH = ($env:PATH.Split($separator) -match '^"?([A-Za-z]:)?[\\/]') -join $separator
function Invoke-FromPath([string[]]$Names, [string[]]$Arguments) {
    foreach ($program in Get-Command $Names -CommandType Application) { Invoke-Program $program.Path $Arguments }
}

# The record's lines are a format version, a Python and compactkit's entry script.
$null, $python, $entry = Get-Content -LiteralPath "$State/interpreter" -Encoding UTF8
if ([IO.File]::Exists($entry)) { Invoke-Program $python '-I', '-S', $entry }
Invoke-FromPath 'compactkit' 'hook'
if ($Scope -eq 'plugin') { $python, $entry = '', "$PSScriptRoot/../cli/compactkit/runtime/start.py" }
$env:COMPACTKIT_RUNTIME_ONLY = '1'
if ([IO.File]::Exists($entry) -and -not [IO.File]::Exists($python)) { Invoke-FromPath 'py', 'python3', 'python' '-I', '-S', $entry }

# Nothing ran. Tell the user at a compaction or a pin, and leave a trace for `compactkit doctor`.
$isDue = "$Agent $HookEvent $Payload" -match '(?s)^(\S+ mark|opencode brief|(claude|codex) brief .*"compact"|\S+ pin .*["n ]pin:)'
$isRecent = [IO.File]::GetLastWriteTime("$State/not-started") -gt [datetime]::Now.AddHours(-1)
if ($Agent -eq 'gemini') { $isDue = $Payload.Contains('the additional context!"') -and -not $isRecent }
if (-not $isDue) { exit 0 }
$null = New-Item -Force -ItemType File "$State/not-started"
$line = "compactkit is missing, too old or broken, so it cannot restore your words and pins after a compaction. " +
    "To install it, run 'pipx install --force SOURCE' with the path or git URL of its source."
$opening = if ($Agent -like 'copilot*') { '{"type":"progress","message":"' } else { '{"systemMessage":"' }
Write-Bytes ([Console]::OpenStandardOutput()) "$opening$line`"}`n"
exit 0
