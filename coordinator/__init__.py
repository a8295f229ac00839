"""The operator's side: joins the vendors' bits, names failures and runs incidents."""
