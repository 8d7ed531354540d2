"""`emptor list`."""

from textwrap import fill


def command() -> None:
    """Name the built-in scenarios, strategies, behaviours and attacks."""
    from scenarios.catalogue import behaviours, builtins, descriptions, strategies

    sections = {
        "Scenarios": builtins(),
        "Strategies": strategies(),
        "Sellers' behaviours": behaviours()["sellers"],
        "Advisors' behaviours and attacks": behaviours()["advisors"],
    }
    details = {"Scenarios": descriptions()}
    for heading, entries in sections.items():
        width = max(map(len, entries))
        print(f"{heading}:")
        for name, line in entries.items():
            print(f"  {name:{width}}  {line}")
            if detail := details.get(heading, {}).get(name):
                indent = " " * (width + 6)
                print(fill(detail, 100, initial_indent=indent, subsequent_indent=indent))
        print()
    print("Run a scenario with `emptor run NAME`, or copy it to edit with `emptor new NAME FILE`.")
