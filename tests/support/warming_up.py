"""What the parent of the forked processes does first, so that none of them has to."""

import gc

from cursor_chat_history.web.rendering.pages import warm_up
from cursor_chat_history.web.serving import PageServer  # noqa: F401
from support.program import run

run("demo")  # it uses most of the program, under a home of its own
warm_up()
gc.freeze()
