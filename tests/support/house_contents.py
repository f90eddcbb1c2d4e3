"""A list, a forecast, a calendar and an agent on Home Assistant's own entity classes. Its own
Python imports this."""

import asyncio
from datetime import timedelta

from homeassistant.components import calendar, conversation, todo, weather
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import intent
from homeassistant.util import dt


class List(todo.TodoListEntity):
    _attr_supported_features = todo.TodoListEntityFeature.CREATE_TODO_ITEM

    def __init__(self):
        self._attr_todo_items = [
            todo.TodoItem("milk", "1", todo.TodoItemStatus.NEEDS_ACTION),
            todo.TodoItem("bread", "2", todo.TodoItemStatus.COMPLETED),
        ]

    async def async_create_todo_item(self, item):
        self._attr_todo_items = [*self._attr_todo_items, item]
        self.async_write_ha_state()


class Weather(weather.WeatherEntity):
    _attr_supported_features = weather.WeatherEntityFeature.FORECAST_DAILY
    _attr_condition, _attr_native_temperature, _attr_native_temperature_unit = "sunny", 18, "°C"

    async def async_forecast_daily(self):
        days = [(dt.now() + timedelta(ahead)).isoformat() for ahead in range(3)]
        return [
            {"datetime": day, "condition": "pouring", "native_temperature": 11, "native_templow": 5}
            for day in days[1:]
        ]


class Calendar(calendar.CalendarEntity):
    event, is_broken = None, False

    async def async_get_events(self, hass, start_date, end_date):
        if self.is_broken:
            raise HomeAssistantError("the cloud is away")
        day = dt.now().date() + timedelta(1)
        return [calendar.CalendarEvent(day, day + timedelta(2), "Dentist", "a private note")]


class Agent(conversation.ConversationEntity):
    """It says a text back with the number of its turn, or hands it to `forwards_to`."""

    supported_languages, forwards_to = "*", None

    def __init__(self):
        self.heard, self.awake = [], asyncio.Event()
        self.awake.set()

    async def async_process(self, said):
        self.heard.append([said.conversation_id, said.text])
        await self.awake.wait()
        if self.forwards_to:
            return await conversation.async_converse(
                self.hass, said.text, None, said.context, said.language, self.forwards_to
            )
        response = intent.IntentResponse(said.language)
        turn = sum(one == said.conversation_id for one, _ in self.heard)
        response.async_set_speech(f"Turn {turn}: {said.text}")
        return conversation.ConversationResult(response, said.conversation_id)


ENTITIES = {
    "todo.shopping": ("Shopping List", List),
    "todo.chores": ("Chores", List),
    "weather.home": ("Home", Weather),
    "calendar.family": ("Family", Calendar),
    "conversation.parrot": ("Parrot", Agent),
}
