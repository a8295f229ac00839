from vendor_node.cli import main

main()
