"""A file for conversations to change."""

from support.claude_chats import ClaudeChat

OLD = "    amount = sum(item.price for item in items)"
NEW = "    amount = sum(round(item.price, 2) for item in items)"
CART = f"def total(items):\n{OLD}\n    return amount\n"
ROUNDED = CART.replace(OLD, NEW)
SHIPPING = "def shipping(weight):\n    return weight * RATE_PER_KILO\n"


def rounding_chat(folder, **options):
    chat = ClaudeChat(folder, **options).prompt("Invoices are a cent off what the provider charges")
    return (
        chat.say("Each line needs rounding.")
        .edit("cart.py", OLD, NEW)
        .finish("Fixed the rounding of each line, because the provider rounds before it adds.")
    )


def rates(word, lines=6):
    """Lines that no other word's have in common."""
    return "".join(f"{word}_rate_{n} = compute_{word}(basket, tier={n})\n" for n in range(lines))
