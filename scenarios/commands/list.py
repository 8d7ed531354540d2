"""`emptor list`."""


def command() -> None:
    """Name the built-in scenarios, strategies, behaviours and attacks."""
    from scenarios.catalogue import behaviours, builtins, strategies

    sections = {
        "Scenarios": builtins(),
        "Strategies": strategies(),
        "Sellers' behaviours": behaviours()["sellers"],
        "Advisors' behaviours and attacks": behaviours()["advisors"],
    }
    for heading, entries in sections.items():
        width = max(map(len, entries))
        print(f"{heading}:")
        for name, line in entries.items():
            print(f"  {name:{width}}  {line}")
        print()
    print("Run a scenario with `emptor run NAME`, or copy it to edit with `emptor new NAME FILE`.")
