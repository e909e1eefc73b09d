"""Every controller is a brain: it takes sensor readings and returns commands."""
