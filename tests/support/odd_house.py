"""A house with what real ones have: groups, dead things, missing features and odd states.

house_devices.py builds it in the real Home Assistant. Tests take from here what each thing can do.
"""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Device:
    id: str
    name: str
    area: str | None
    # The states that it may be found in. It starts in the first.
    states: tuple = ()
    # The names of its flags in Home Assistant's `EntityFeature` for the domain.
    features: str = ""
    # Each becomes an `_attr_` of the entity.
    has: dict = field(default_factory=dict)
    # Of a group; or, for a scene, the state that it gives to each.
    members: tuple | dict = ()
    is_exposed: bool = True
    has_unique_id: bool = True

    @property
    def domain(self):
        return self.id.partition(".")[0]


DEAD = "unavailable"
ON_OFF = ("off", "on")
COVER = ("closed", "open")
LOCK = ("locked", "unlocked", "jammed", "open", "unlocking", "locking", "opening", DEAD)
PLAYER = ("playing", "paused", "off", "idle")
DIMS = {"supported_color_modes": ["brightness"], "color_mode": "brightness", "brightness": 128}
COLOURS = DIMS | {"supported_color_modes": ["hs"], "color_mode": "hs"}
PLAIN = {"supported_color_modes": ["onoff"], "color_mode": "onoff"}
SWITCHES, OPENS = "TURN_ON TURN_OFF", "OPEN CLOSE"
SLIDES = f"{OPENS} STOP SET_POSITION"


def _thermostat(modes, least, most, **more):
    return {"hvac_modes": modes.split(), "min_temp": least, "max_temp": most, **more}


_DEVICES = [
    Device("light.pendant", "Pendant", "kitchen", ON_OFF, has=COLOURS),
    Device("light.counter", "Counter Strip", "kitchen", ON_OFF, has=PLAIN),
    Device("light.larder", "Larder Bulb", "kitchen", (DEAD,), has=DIMS),
    Device("light.yaml", "Hob Spot", None, ON_OFF, has=DIMS, has_unique_id=False),
    Device("light.reading", "Reading Lamp", "den", ON_OFF, has=DIMS),
    Device("light.globe", "Globe", "den", (*ON_OFF, DEAD), has=COLOURS),
    Device("light.nursery", "Nursery Glow", "den", ON_OFF, has=DIMS, is_exposed=False),
    Device("light.bedside", "Bedside Lamp", "bedroom", ON_OFF, has=DIMS),
    Device("light.sconce", "Sconce", "hall", ON_OFF, has=DIMS),
    Device("light.chandelier", "Chandelier", "hall", ON_OFF, has=PLAIN),
    Device("light.cosy", "Cosy Corner", None, members=("light.reading", "light.globe")),
    Device(
        "light.party", "Party Rig", None, members=("light.cosy", "light.pendant", "light.larder")
    ),
    Device("light.night", "Night Path", None, members=("light.sconce", "light.nursery")),
    Device("switch.kettle", "Kettle", "kitchen", ON_OFF),
    Device("switch.fountain", "Fountain", "hall", (DEAD,)),
    Device("lock.front", "Front Door", "hall", LOCK, "OPEN"),
    Device("lock.back", "Back Door", "kitchen", LOCK),
    Device("lock.cellar", "Cellar Door", "hall", (DEAD, "locked", "jammed")),
    Device("lock.outer", "Perimeter", None, members=("lock.front", "lock.back")),
    Device("cover.garage", "Garage Door", "hall", COVER, OPENS, {"device_class": "garage"}),
    Device(
        "cover.gate", "Drive Gate", None, COVER, OPENS, {"device_class": "gate"}, is_exposed=False
    ),
    Device("cover.roller", "Roller Blind", "den", COVER, SLIDES, {"device_class": "blind"}),
    Device("cover.drape", "Velvet Curtain", "bedroom", COVER, OPENS, {"device_class": "curtain"}),
    Device("cover.awning", "Awning", "kitchen", (DEAD,), SLIDES, {"device_class": "awning"}),
    Device("cover.south", "South Side", None, members=("cover.roller", "cover.garage")),
    Device("cover.inner", "Street Side", None, members=("cover.gate",), is_exposed=False),
    Device("cover.north", "North Side", None, members=("cover.drape", "cover.inner")),
    Device(
        "fan.tower",
        "Tower Fan",
        "bedroom",
        ("on", "off"),
        f"{SWITCHES} SET_SPEED",
        {"speed_count": 3},
    ),
    Device("fan.vent", "Vent", "hall", ("on", "off"), "SET_SPEED", {"speed_count": 3}),
    Device("fan.extractor", "Extractor", "kitchen", ON_OFF, SWITCHES),
    Device(
        "climate.radiator",
        "Radiator",
        "den",
        ("heat", "off"),
        f"{SWITCHES} TARGET_TEMPERATURE",
        _thermostat("off heat", 7, 25, target_temperature=20, hvac_action="heating"),
    ),
    Device(
        "climate.ac",
        "AC",
        "bedroom",
        ("off", "cool", "heat"),
        f"{SWITCHES} TARGET_TEMPERATURE",
        _thermostat("off heat cool", 16, 30, target_temperature=24),
    ),
    Device(
        "climate.pump",
        "Heat Pump",
        "hall",
        ("heat_cool",),
        "TARGET_TEMPERATURE_RANGE",
        _thermostat("heat_cool", 10, 32, target_temperature_low=18, target_temperature_high=24),
    ),
    Device(
        "humidifier.mister",
        "Mister",
        "bedroom",
        ON_OFF,
        has={"min_humidity": 30, "max_humidity": 70, "target_humidity": 45},
    ),
    Device(
        "media_player.tv",
        "Television",
        "den",
        PLAYER,
        f"{SWITCHES} PAUSE PLAY NEXT_TRACK VOLUME_SET",
        {"device_class": "tv", "volume_level": 0.4},
    ),
    Device(
        "media_player.radio",
        "Wireless",
        "kitchen",
        ("playing", "idle"),
        "PLAY",
        {"device_class": "speaker"},
    ),
    Device(
        "binary_sensor.skylight",
        "Skylight",
        "bedroom",
        (*ON_OFF, DEAD),
        has={"device_class": "window"},
    ),
    Device("binary_sensor.bay", "Bay Window", "den", ON_OFF, has={"device_class": "window"}),
    Device(
        "sensor.probe",
        "Attic Probe",
        None,
        ("21.2999992370605",),
        has={"device_class": "temperature", "native_unit_of_measurement": "°C"},
    ),
    Device("scene.film", "Film Time", None, members={"light.chandelier": "off"}),
    Device(
        "scene.welcome", "Welcome", None, members={"light.sconce": "on", "lock.front": "unlocked"}
    ),
    Device("assist_satellite.den", "Den Puck", "den", ("idle",), "ANNOUNCE", is_exposed=False),
    Device("assist_satellite.spare", "Spare Puck", None, ("idle",), "ANNOUNCE", is_exposed=False),
    Device("assist_satellite.mute", "Mute Puck", "hall", ("idle",), is_exposed=False),
]
DEVICES = {device.id: device for device in _DEVICES}


def leaves(id_):
    """The things, other than groups and scenes, that a call to this one comes to."""
    members = DEVICES[id_].members
    return {leaf for member in members for leaf in leaves(member)} if members else {id_}
