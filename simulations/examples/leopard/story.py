"""Three companies each see one thing in a photo. Together they find a leopard in the city."""

from simulations import Federation, Vendor

federation = Federation(
    vendors={
        "wildlife": Vendor(lambda photo: "spots" in photo, {1: "count it", 2: "send the ranger"}),
        "forestry": Vendor(lambda photo: "leaves" in photo, {1: "all well", 2: "check the fence"}),
        "urban": Vendor(lambda photo: "streets" in photo, {1: "not ours", 2: "clear the streets"}),
    },
    failures={
        "jungle": {"present": ["wildlife.0", "forestry.0"], "absent": ["urban.0"], "page": False},
        "city": {"present": ["wildlife.0", "urban.0"], "absent": ["forestry.0"]},
    },
    scopes=["park", "square", "garden"],
)

photos = {"park": "spots, leaves", "square": "spots, streets", "garden": "leaves, streets"}
for scope, photo in photos.items():
    decoded = federation.observe(photo, scope=scope)
    print(scope, {vendor: [it.meaning for it in results] for vendor, results in decoded.items()})

for incident in federation.incidents:
    print(incident["scope"], incident["failure"], "paged" if incident["paged"] else "no page")
