"""Taking secrets and `<private>` passages out of text. `redact` applies the rules that the others hold.

No pattern backtracks far, and a value is judged by the few characters around it, so the time stays linear
in the text.
"""
