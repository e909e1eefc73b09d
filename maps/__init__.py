"""Built-in maps, and scenarios under `scenarios/`, as TOML."""
