"""`corrobit-node fragments`."""

from corrobit.cli import JsonFlag, print_json
from corrobit.errors import InputError
from vendor_node.commands.options import NodeFile


def fragments(node_file: NodeFile, as_json: JsonFlag = False) -> None:
    """Print which bits each failure sets, as bare numbers, to hand to the operator."""
    import yaml

    from corrobit.fragments import FORMAT, Fragments
    from vendor_node.fragments import resolve
    from vendor_node.settings import NodeSettings

    settings = NodeSettings.load(node_file)
    if not settings.fragments:
        fix = "Add the detectors that each failure id raises, like `fragments: {1: [link-down]}`."
        raise InputError(f"declares no fragment. {fix}", node_file)
    failures = resolve(settings.fragments, settings.bits())
    file = Fragments(format=FORMAT, vendor=settings.vendor, failures=failures)
    sheet = file.model_dump(mode="json", exclude_defaults=True)
    if as_json:
        print_json(sheet)
    else:
        sheet["failures"] = {int(id): it for id, it in sheet["failures"].items()}
        print(yaml.safe_dump(sheet, sort_keys=False, default_flow_style=None), end="")
