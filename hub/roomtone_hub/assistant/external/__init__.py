"""The owner's own assistant, as the brain in place of ours."""
