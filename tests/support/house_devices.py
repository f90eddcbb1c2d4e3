"""Home Assistant's own entity classes, made to log each call. Its own Python imports this.

A call changes no state, so that one command can be compared with another on the same house.
"""

from importlib import import_module

from homeassistant.components.group.cover import CoverGroup
from homeassistant.components.group.light import LightGroup
from homeassistant.components.group.lock import LockGroup
from homeassistant.components.homeassistant.scene import HomeAssistantScene, SceneConfig
from homeassistant.core import State

# What each domain's services come to, once Home Assistant has checked features and ranges.
METHODS = {
    "light": "turn_on turn_off",
    "switch": "turn_on turn_off",
    "lock": "lock unlock open",
    "cover": "open_cover close_cover stop_cover set_cover_position",
    "fan": "turn_on turn_off set_percentage",
    "climate": "set_hvac_mode set_temperature",
    "humidifier": "turn_on turn_off set_humidity",
    "media_player": "turn_on turn_off media_pause media_play media_next_track set_volume_level",
    "assist_satellite": "internal_announce",
}


def entity(hass, device, calls):
    """`calls` gets each call's entity id, method and arguments."""
    made = _group(hass, device) if device["members"] else _stand_in(device, calls)
    made.entity_id = device["id"]
    if device["states"]:
        put(made, device["states"][0])
    return made


def put(made, state):
    """Have a stand-in report this state."""
    made._attr_available = state != "unavailable"
    match made.entity_id.partition(".")[0]:
        case "lock":
            for name in ("locked", "jammed", "open", "unlocking", "locking", "opening"):
                setattr(made, f"_attr_is_{name}", state == name)
        case "cover":
            made._attr_is_closed = state == "closed"
            if made.supported_features & type(made.supported_features).SET_POSITION:
                made._attr_current_cover_position = 0 if state == "closed" else 100
        case "fan":
            made._attr_percentage = 100 if state == "on" else 0
        case "climate":
            made._attr_hvac_mode = state
        case "media_player":
            made._attr_state = state
        case "sensor":
            made._attr_native_value = state
        case _:
            made._attr_is_on = state == "on"


def _group(hass, device):
    id_, name, members = device["id"], device["name"], device["members"]
    match id_.partition(".")[0]:
        case "scene":
            states = {member: State(member, state) for member, state in members.items()}
            return HomeAssistantScene(hass, SceneConfig(id_, name, None, states))
        case "light":
            return LightGroup(id_, name, members, False)
        case "cover":
            return CoverGroup(id_, name, members)
        case "lock":
            return LockGroup(id_, name, members)


def _stand_in(device, calls):
    domain = device["id"].partition(".")[0]
    module = import_module(f"homeassistant.components.{domain}")
    title = domain.title().replace("_", "")
    base = getattr(module, f"{title}Entity")

    def logging(method):
        async def log(self, *values, **named):
            calls.append([self.entity_id, method, [*values, *named.values()]])

        return log

    body = {f"async_{method}": logging(method) for method in METHODS.get(domain, "").split()}
    made = type(base)("StandIn", (base,), body | dict.fromkeys(base.__abstractmethods__))()
    has = {"name": device["name"], "should_poll": False, **device["has"]}
    if device["has_unique_id"]:
        has["unique_id"] = device["id"]
    if flags := getattr(module, f"{title}EntityFeature", None):
        has["supported_features"] = flags(sum(flags[name] for name in device["features"].split()))
    if domain == "climate":
        has |= {"temperature_unit": "°C", "current_temperature": 19}
        has["hvac_modes"] = [module.HVACMode(mode) for mode in has["hvac_modes"]]
    if domain == "light":
        has["supported_color_modes"] = set(map(module.ColorMode, has["supported_color_modes"]))
    for name, value in has.items():
        setattr(made, f"_attr_{name}", value)
    return made
