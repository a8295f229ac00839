from tests.service.conftest import rig, running

__all__ = ["rig", "running"]
