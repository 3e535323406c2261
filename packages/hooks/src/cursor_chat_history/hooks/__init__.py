"""The hooks that run inside agents and git, and what installs and checks them."""
