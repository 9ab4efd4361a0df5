"""What listens and speaks, for hub and satellite alike."""
