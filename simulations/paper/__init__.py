"""The experiments of section 5 of the paper, with its stated figures beside ours."""
