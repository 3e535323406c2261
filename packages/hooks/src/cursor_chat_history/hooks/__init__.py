"""The hooks that run inside editors and git, and what installs and checks them."""
