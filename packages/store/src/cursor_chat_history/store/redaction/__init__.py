"""Taking secrets and `<private>` passages out of text. `redact` applies the rules that the others have.

No pattern backtracks far, and a value is judged by the few characters around it, so the time stays linear
in the text. A rule yields the spans to hide. Its *hint* is a pattern that a line must match for the rule to
find anything there. Where a rule takes `lowered`, that is the text in lower case, at the same positions.
"""
