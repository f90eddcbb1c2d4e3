"""The real Home Assistant core with a small house, on loopback. Its own Python runs this.

It takes a port, prints two tokens as a JSON line, and then does what each line of standard input
says, answering with a line.
"""

import asyncio
import json
import logging
import runpy
import sys
import tempfile
from datetime import timedelta
from pathlib import Path

from homeassistant import auth, bootstrap, config_entries, core, loader  # noqa: F401
from homeassistant.core_config import async_process_ha_core_config
from homeassistant.helpers import area_registry, device_registry, entity_registry, floor_registry
from homeassistant.setup import async_setup_component

NOTHING = [{"event": "nothing"}]
INTEGRATIONS = (
    "homeassistant persistent_notification http auth api websocket_api config light template "
    "conversation wyoming cover fan climate media_player todo"
)
# Each entity's name, area, and whether it is exposed.
ENTITIES = {
    "light.kitchen": ("Ceiling Light", "Kitchen", True),
    "light.den": ("Paper Lantern", "Den", True),
    "light.bedroom": ("Ceiling Light", "Bedroom", True),
    "light.hidden": ("Hidden Light", "Kitchen", False),
    "switch.oven": ("Oven", "Kitchen", True),
    "lock.back_door": ("Back Door", "Kitchen", True),
    "cover.den": ("Den Blind", "Den", True),
    "fan.bedroom": ("Bedroom Fan", "Bedroom", True),
}
ACTIONS = {
    "light": ("turn_on", "turn_off", "set_level"),
    "switch": ("turn_on", "turn_off"),
    "lock": ("lock", "unlock"),
    "cover": ("open_cover", "close_cover", "set_cover_position"),
    "fan": ("turn_on", "turn_off", "set_percentage"),
}


def configuration(port):
    template = {domain: [] for domain in ACTIONS}
    for id_, (name, _, _) in ENTITIES.items():
        domain = id_.partition(".")[0]
        named = {"name": name, "unique_id": id_, "default_entity_id": id_}
        template[domain].append(named | dict.fromkeys(ACTIONS[domain], NOTHING))
    return {
        "homeassistant": {"name": "test", "time_zone": "UTC", "country": "GB", "language": "en"},
        "http": {"server_host": ["127.0.0.1"], "server_port": port},
        "template": [template],
    }


class House:
    """Each public method is something that a test can ask for."""

    def __init__(self, hass):
        self.hass, self.entities = hass, entity_registry.async_get(hass)

    async def furnish(self):
        floors = floor_registry.async_get(self.hass)
        down, up = (floors.async_create(name).floor_id for name in ("Downstairs", "Upstairs"))
        areas = area_registry.async_get(self.hass)
        areas.async_create("Kitchen", aliases={"galley"}, floor_id=down)
        areas.async_create("Den", floor_id=down)
        areas.async_create("Bedroom", floor_id=up)
        await self.reset()

    async def reset(self):
        """Everything is off, closed and locked, and has its first name and exposure."""
        for id_, (_, area, is_exposed) in ENTITIES.items():
            self.entities.async_update_entity(id_, area_id=area.lower(), name=None)
            await self.expose(id_, is_exposed)
            domain = id_.partition(".")[0]
            await self.call(id_, {"lock": "lock", "cover": "close_cover"}.get(domain, "turn_off"))
        await self.alias("light.den", "big lamp")

    async def call(self, entity, service, data=None):
        data = {"entity_id": entity, **(data or {})}
        await self.hass.services.async_call(entity.partition(".")[0], service, data, blocking=True)

    async def expose(self, entity, is_exposed):
        from homeassistant.components.homeassistant.exposed_entities import async_expose_entity

        async_expose_entity(self.hass, "conversation", entity, is_exposed)

    async def rename(self, entity, name):
        self.entities.async_update_entity(entity, name=name)

    async def alias(self, entity, alias):
        if alias not in (aliases := self.entities.async_get(entity).aliases):
            self.entities.async_update_entity(entity, aliases=[*aliases, alias])

    async def states(self):
        return {id_: self.hass.states.get(id_).state for id_ in ENTITIES}

    async def attributes(self, entity):
        return dict(self.hass.states.get(entity).attributes)

    async def build(self, devices):
        """Hide the small house, and put that of odd_house.py in its place."""
        self.maker = runpy.run_path(str(Path(__file__).with_name("house_devices.py")))
        self.made, self.calls = {}, []
        area_registry.async_get(self.hass).async_create("Hall", floor_id="downstairs")
        for id_ in ENTITIES:
            await self.expose(id_, False)
        for device in devices:
            id_, domain = device["id"], device["id"].partition(".")[0]
            assert await async_setup_component(self.hass, domain, {})
            self.made[id_] = self.maker["entity"](self.hass, device, self.calls)
            await self.hass.data["entity_components"][domain].async_add_entities([self.made[id_]])
            if device["has_unique_id"]:
                self.entities.async_update_entity(id_, area_id=device["area"])
            await self.expose(id_, device["is_exposed"])

    async def stock(self):
        """Add what house_contents.py has."""
        self.made = {}
        made = runpy.run_path(str(Path(__file__).with_name("house_contents.py")))["ENTITIES"]
        for id_, (name, maker) in made.items():
            domain, entity = id_.partition(".")[0], maker()
            assert await async_setup_component(self.hass, domain, {})
            entity.entity_id, entity._attr_name, entity._attr_unique_id = id_, name, id_
            await self.hass.data["entity_components"][domain].async_add_entities([entity])
            await self.expose(id_, domain != "conversation")
            self.made[id_] = entity

    async def set_on(self, entity, attribute, value):
        setattr(self.made[entity], attribute, value)

    async def heard(self):
        """What the stand-in agent was told since this was last asked."""
        heard = self.made["conversation.parrot"].heard
        told, heard[:] = list(heard), []
        return told

    async def wake(self, is_awake):
        awake = self.made["conversation.parrot"].awake
        (awake.set if is_awake else awake.clear)()

    async def add_ollama(self, url, model):
        """Through the integration's own flows. Gives the agent."""
        entries, user = self.hass.config_entries, {"source": "user"}
        entry = (await entries.flow.async_init("ollama", context=user, data={"url": url}))["result"]
        await self.hass.async_block_till_done()
        form = await entries.subentries.async_init((entry.entry_id, "conversation"), context=user)
        options = {"name": "Tiny", "model": model, "prompt": "Answer in one short sentence."}
        await entries.subentries.async_configure(form["flow_id"], options | {"llm_hass_api": []})
        await self.hass.async_block_till_done()
        (agent,) = entity_registry.async_entries_for_config_entry(self.entities, entry.entry_id)
        return agent.entity_id

    async def let_ollama_control(self):
        (entry,) = self.hass.config_entries.async_entries("ollama")
        (agent,) = entry.subentries.values()
        data = {**agent.data, "llm_hass_api": ["assist"]}
        self.hass.config_entries.async_update_subentry(entry, agent, data=data)

    async def put(self, states):
        """Have stand-ins report these states, in this order."""
        for id_, state in states.items():
            self.maker["put"](self.made[id_], state)
            self.made[id_].async_write_ha_state()
            await self.hass.async_block_till_done()

    async def called(self):
        """What the stand-ins were called with since this was last asked."""
        calls, self.calls[:] = list(self.calls), []
        return calls

    async def finish_timers(self):
        """Make every delayed command due now. Gives each one's seconds."""
        timers = self.hass.data["intent.timer"]
        seconds = [timer.seconds for timer in timers.timers.values()]
        before = asyncio.all_tasks()
        for id_ in list(timers.timers):
            timers.timer_tasks.pop(id_).cancel()
            timers._timer_finished(id_)
        await asyncio.gather(*asyncio.all_tasks() - before)
        return seconds

    async def set_options(self, entity, options):
        self.entities.async_update_entity_options(entity, entity.partition(".")[0], options)

    async def set_state(self, entity, state, attributes):
        self.hass.states.async_set(entity, state, attributes)

    async def add_place(self, sort, name, aliases):
        registry = {"area": area_registry, "floor": floor_registry}[sort].async_get(self.hass)
        registry.async_create(name, aliases=set(aliases))

    async def configure(self, settings):
        await self.hass.config.async_update(**settings)

    async def add_agent(self, port):
        """Through the integration's own config flow. Gives the agent, and a kitchen satellite."""
        for entry in self.hass.config_entries.async_entries("wyoming"):
            await self.hass.config_entries.async_remove(entry.entry_id)
        made = await self.hass.config_entries.flow.async_init(
            "wyoming", context={"source": "user"}, data={"host": "127.0.0.1", "port": port}
        )
        await self.hass.async_block_till_done()
        entry, devices = made["result"].entry_id, device_registry.async_get(self.hass)
        satellite = devices.async_get_or_create(
            config_entry_id=entry, identifiers={("wyoming", "satellite")}, name="Satellite"
        )
        devices.async_update_device(satellite.id, area_id="kitchen")
        (agent,) = entity_registry.async_entries_for_config_entry(self.entities, entry)
        return {"agent_id": agent.entity_id, "device_id": satellite.id}


async def token(hass, group):
    user = await hass.auth.async_create_user(group, group_ids=[group])
    refresh = await hass.auth.async_create_refresh_token(
        user,
        client_name="test",
        token_type="long_lived_access_token",
        access_token_expiration=timedelta(days=1),
    )
    return hass.auth.async_create_access_token(refresh)


async def main(folder, port):
    """The `hass` command would also set up analytics and the front end."""
    hass, settings = core.HomeAssistant(folder), configuration(port)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, settings)
    await loader.async_get_custom_components(hass)
    assert await bootstrap.async_load_base_functionality(hass)
    await async_process_ha_core_config(hass, settings["homeassistant"])
    for name in INTEGRATIONS.split():
        assert await async_setup_component(hass, name, settings), name
    await hass.async_start()
    await hass.async_block_till_done()
    house = House(hass)
    await house.furnish()
    answer = {group: await token(hass, f"system-{group}") for group in ("admin", "users")}
    while True:
        print(json.dumps(answer, default=str), flush=True)
        if not (line := await asyncio.to_thread(sys.stdin.readline)):
            return await hass.async_stop()
        name, arguments = json.loads(line)
        await hass.async_block_till_done()
        answer = await getattr(house, name)(*arguments)
        await hass.async_block_till_done()


if __name__ == "__main__":
    logging.basicConfig(level=logging.ERROR)
    with tempfile.TemporaryDirectory() as place:
        asyncio.run(main(place, int(sys.argv[1])))
