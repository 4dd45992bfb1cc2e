# hook.ps1 sources this file and shares its variables.
$Acknowledgement = 'Got it. Thanks for the additional context!'

function Test-ShouldRun { (Test-Pair 'content' $Acknowledgement) -and -not (Test-OldRelease) }

# hook-gemini.sh says why. npm puts the command beside node_modules, or in node_modules/.bin.
function Test-OldRelease {
    foreach ($folder in $env:PATH.Split([IO.Path]::PathSeparator)) {
        if (-not [IO.File]::Exists("$folder/gemini.cmd")) { continue }
        foreach ($modules in "$folder/node_modules", "$folder/..") {
            $package = "$modules/@google/gemini-cli/package.json"
            if (-not [IO.File]::Exists($package)) { continue }
            return [IO.File]::ReadAllText($package) -match '(?m)^  "version": "0\.([0-9]|[1-3][0-9]|4[01])\.'
        }
        break
    }
    $false
}

# The request with the rules added to the summary. The JSON is spliced as in hook-gemini.sh, because
# ConvertFrom-Json would rewrite a message that looks like a date.
function Get-RulesReply([string]$Rules) {
    if (-not $Rules) { return }
    $exactly = [StringComparison]::Ordinal
    $first = $Payload.IndexOf('"llm_request":{', $exactly)
    $summaryEnd = $Payload.IndexOf('"},{"role":"model","content":"' + $Acknowledgement + '"', $exactly)
    if ($first -lt 0 -or $summaryEnd -lt $first -or -not $Payload.TrimEnd().EndsWith('}}', $exactly)) { return }
    $before = $Payload.Substring($first, $summaryEnd - $first)
    # The hook of another setup may have added its brief already.
    if ($before.Contains('\n\ncompactkit: restored after compaction\nThis conversation was')) { return }
    $quoted = Format-Json "`n`n$Rules"
    $after = $Payload.Substring($summaryEnd).TrimEnd()
    $request = $before + $quoted.Substring(1, $quoted.Length - 2) + $after
    '{"hookSpecificOutput":{"hookEventName":"BeforeModel",' + $request + '}'
}
