"""What a vendor can do with its files alone: check, test, discover and dry-run."""
