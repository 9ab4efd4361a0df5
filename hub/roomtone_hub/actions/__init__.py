"""What stands between a plan and a skill: permission, approval and the PIN."""
