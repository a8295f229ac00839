from tests.live_node.conftest import coordinator, new_node

__all__ = ["coordinator", "new_node"]
