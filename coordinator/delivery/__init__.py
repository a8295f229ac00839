"""Getting pages to people: the outbox and its receivers."""
