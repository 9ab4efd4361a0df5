"""Words become a Plan."""
