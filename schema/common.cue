package schema

import "regexp"

// A string for sh -c, or an argv list with at least one word.
#Command: string & =~"\\S" | [string & !="", ...string]

// A duration above zero with its unit, such as "500ms", "30s" or "1h30m".
#Duration: string & =~"^([0-9]{1,6}(\\.[0-9]+)?(ms|s|m|h))+$" & =~"[1-9]"

// A relative path inside the workspace, with / between its parts and no "..".
#Path: string & !~"^/|(^|/)\\.\\.(/|$)|\\\\|\\x00|^[./]*$"

// A regular expression in RE2 syntax.
#Pattern: string & !="" & regexp.Valid

// The name of an environment variable, without a value.
#EnvName: string & =~"^[A-Za-z_][A-Za-z0-9_]*$"

// A share from 0 to 1.
#Rate: number & >=0 & <=1

// A whole number from 1 to 10000.
#Trials: int & >=1 & <=10000
