"""What the parent of the forked processes does first, so that none of them has to."""

import gc

import anyio
import uvicorn
from pygments.lexers import find_lexer_class_for_filename

import cursor_chat_history.web.server  # noqa: F401
from cursor_chat_history.web.rendering.pages import warm_up
from support.program import run

run("demo")  # it uses most of the program, under a home of its own
warm_up()
# These load most of themselves when they are first used.
anyio.run(anyio.sleep, 0)
uvicorn.Config(lambda *_: None, log_config=None, ws="none").load()
find_lexer_class_for_filename("cart.py")()
gc.freeze()
