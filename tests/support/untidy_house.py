"""A house with namesakes, silent things and sensors of every sort, in four languages."""
# ruff: noqa: E501

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

LANGUAGES = ("en", "de", "uk", "zh")
# Each area's floor, and its name in each language.
_AREAS = {
    "living": ("down", "Living Room|Wohnzimmer|Вітальня|客厅"),
    "kitchen": ("down", "Kitchen|Küche|Кухня|厨房"),
    "hall": ("down", "Hallway|Flur|Коридор|走廊"),
    "utility": ("down", "Utility Room|Waschküche|Пральня|洗衣房"),
    "garage": ("down", "Garage|Garage|Гараж|车库"),
    "bed": ("up", "Master Bedroom|Schlafzimmer|Спальня|主卧"),
    "bath": ("up", "Bathroom|Bad|Ванна|卫生间"),
    "office": ("up", "Office|Büro|Кабінет|书房"),
    "garden": (None, "Garden|Garten|Сад|花园"),
}
_FLOORS = {"down": "Downstairs|Erdgeschoss|Перший поверх|一楼", "up": "Upstairs|Obergeschoss|Другий поверх|二楼"}  # fmt: skip
# The id, area, class, state, unit and names of each thing.
_THINGS = """
light.living living - on - Ceiling Light|Deckenlampe|Люстра|吸顶灯
light.floor living - on - Floor Lamp|Stehlampe|Торшер|落地灯
light.kitchen kitchen - off - Ceiling Light|Deckenlampe|Люстра|吸顶灯
light.strip kitchen - on - Under Cabinet Strip|Arbeitsplatte LED|Підсвітка|橱柜灯带
light.hall hall - off - Hall Light|Flurlicht|Світло в коридорі|走廊灯
light.bedside bed - off - Bedside Lamp|Nachttischlampe|Нічник|床头灯
light.desk office - off - Desk Lamp|Schreibtischlampe|Настільна лампа|台灯
light.porch garden - unavailable - Porch Light|Gartenleuchte|Ліхтар|庭院灯
switch.coffee kitchen outlet off - Coffee Machine|Kaffeemaschine|Кавоварка|咖啡机
switch.iron utility outlet on - Iron|Bügeleisen|Праска|电熨斗
switch.washer utility outlet on - Washing Machine Plug|Waschmaschine Steckdose|Розетка пральної машини|洗衣机插座
sensor.washer utility enum running - Washing Machine Status|Waschmaschine Status|Пральна машина стан|洗衣机状态
sensor.washer_left utility duration 37 min Washing Machine Time Remaining|Waschmaschine Restzeit|Пральна машина залишок часу|洗衣机剩余时间
sensor.washer_power utility power 480 W Washing Machine Power|Waschmaschine Leistung|Пральна машина потужність|洗衣机功率
sensor.dishwasher kitchen - finished - Dishwasher|Spülmaschine|Посудомийка|洗碗机
sensor.power - power 1260 W House Power|Hausverbrauch Gesamt|Загальна потужність|总功率
sensor.energy - energy 8.4 kWh Energy Today|Energie heute|Енергія за сьогодні|今日用电量
sensor.fridge kitchen temperature 4.2 °C Fridge Temperature|Kühlschrank Temperatur|Температура холодильника|冰箱温度
sensor.bed bed temperature 17.8 °C Temperature|Temperatur|Температура|温度
sensor.office office temperature 23.1 °C Aqara TH2 Temperature|Aqara TH2 Temperatur|Aqara TH2 температура|Aqara TH2 温度
sensor.bath bath humidity 71 % Bathroom Humidity|Bad Luftfeuchtigkeit|Вологість у ванній|卫生间湿度
sensor.out garden temperature 6.5 °C Shed Sensor Temperature|Gartenhaus Temperatur|Датчик альтанки температура|凉亭温度
sensor.co2 office carbon_dioxide 940 ppm Office CO2|Büro CO2|CO2 у кабінеті|书房二氧化碳
sensor.door_battery hall battery 12 % Front Door Battery|Haustür Batterie|Вхідні двері заряд|前门电量
sensor.dusty_battery living battery 86 % Dusty Battery|Dusty Akku|Dusty заряд|Dusty 电量
sensor.phone - battery 54 % Anna's iPhone Battery|Annas iPhone Akku|iPhone Анни заряд|安娜手机电量
sensor.tank garden - 63 % Rainwater Tank|Zisterne|Бак|水箱
binary_sensor.front hall door off - Front Door Contact|Haustür Kontakt|Вхідні двері датчик|前门门磁
binary_sensor.bed_window bed window on - Bedroom Window|Schlafzimmerfenster|Вікно в спальні|主卧窗户
binary_sensor.kitchen_window kitchen window off - Kitchen Window|Küchenfenster|Вікно на кухні|厨房窗户
binary_sensor.office_window office window off - Velux|Dachfenster|Мансардне вікно|天窗
binary_sensor.motion hall motion on - Hall Motion|Flur Bewegung|Рух у коридорі|走廊人体感应
binary_sensor.leak utility moisture off - Leak Sensor|Wassermelder|Датчик протікання|水浸传感器
binary_sensor.smoke hall smoke off - Smoke Alarm|Rauchmelder|Датчик диму|烟雾报警器
lock.front hall - locked - Front Door|Haustür|Вхідні двері|前门
lock.back kitchen - unlocked - Back Door|Hintertür|Задні двері|后门
cover.garage garage garage closed - Garage Door|Garagentor|Гаражні ворота|车库门
cover.blind office blind open - Office Blind|Büro Rollo|Жалюзі|书房窗帘
climate.house living - heat - Thermostat|Thermostat|Термостат|温控器
climate.bath bath - off - Towel Radiator|Handtuchheizung|Тепла підлога|地暖
fan.bed bed - on - Ceiling Fan|Ventilator|Вентилятор|风扇
media_player.kitchen kitchen speaker playing - Kitchen Sonos|Küchenradio|Колонка|厨房音箱
media_player.office office speaker idle - Office Speaker|Büro Box|Саундбар|书房音箱
media_player.tv living tv off - Samsung TV|Fernseher|Телевізор|电视
vacuum.dusty living - docked - Dusty|Dusty|Dusty|Dusty
alarm_control_panel.house - - disarmed - Alarmo|Alarmo|Alarmo|Alarmo
person.anna - - home - Anna|Anna|Анна|安娜
person.tom - - Work - Tom|Tom|Тарас|小明
person.mia - - not_home - Mia|Mia|Марійка|丽丽
todo.shopping - - 3 - Shopping List|Einkaufsliste|Список покупок|购物清单
todo.chores - - 1 - Chores|Aufgaben|Справи|待办事项
calendar.family - - off - Family|Familie|Сімейний|家庭
weather.home - - cloudy - Forecast Home|Wetter Zuhause|Погода|天气
"""
_WORDS = {
    "milk": "milk|Milch|молоко|牛奶",
    "eggs": "eggs|Eier|яйця|鸡蛋",
    "bulbs": "light bulbs|Glühbirnen|лампочки|灯泡",
    "bread": "bread|Brot|хліб|面包",
    "gutter": "clear the gutter|Dachrinne säubern|помити вікна|交水费",
    "dentist": "Dentist|Zahnarzt|Стоматолог|看牙医",
    "football": "Football practice|Fußballtraining|Футбол|足球训练",
    "birthday": "Grandma's birthday|Omas Geburtstag|День народження бабусі|奶奶生日",
}


def zone_at_noon():
    """One in which the day does not end while a test runs."""
    return f"Etc/GMT{(datetime.now(ZoneInfo('UTC')).hour - 12):+d}"


def untidy_house(language="en"):
    def own(names):
        return names.split("|")[LANGUAGES.index(language)]

    zone = zone_at_noon()
    today, word = datetime.now(ZoneInfo(zone)).date(), {k: own(v) for k, v in _WORDS.items()}
    days = [today + timedelta(n) for n in range(8)]
    skies = [("cloudy", 3, 8, 10), ("rainy", 5, 11, 80), ("sunny", -2, 4, 0)]
    attributes = {
        "light.floor": {"brightness": 102},
        "cover.blind": {"current_position": 60},
        "fan.bed": {"percentage": 33},
        "climate.house": {"temperature": 21, "current_temperature": 19.5, "hvac_action": "heating"},
        "climate.bath": {"temperature": 24, "current_temperature": 20.4},
        "media_player.kitchen": {
            "media_title": "Blue in Green", "media_artist": "Miles Davis", "volume_level": 0.35
        },
        "todo.shopping": {
            "items": [{"summary": word[k], "status": "needs_action"} for k in ("milk", "eggs", "bulbs")]
            + [{"summary": word["bread"], "status": "completed"}]
        },
        "todo.chores": {"items": [{"summary": word["gutter"], "status": "needs_action"}]},
        "calendar.family": {
            "events": [
                {"summary": word["dentist"], "start": f"{days[1]}T09:30", "end": f"{days[1]}T10:00"},
                {"summary": word["football"], "start": f"{days[1]}T18:15", "end": f"{days[1]}T19:00"},
                {"summary": word["birthday"], "start": str(days[3]), "end": str(days[4])},
            ]
        },
        "weather.home": {
            "temperature": 7,
            "humidity": 88,
            "wind_speed": 14,
            "wind_speed_unit": "km/h",
            "forecast": [
                {"datetime": f"{day}T12:00", "condition": sky, "templow": low, "temperature": high}
                | {"precipitation_probability": chance}
                for day, (sky, low, high, chance) in zip(days, skies, strict=False)
            ],
        },
    }  # fmt: skip
    entities = []
    for line in _THINGS.strip().splitlines():
        id_, area, class_, state, unit, names = (
            None if one == "-" else one for one in line.split(" ", 5)
        )
        more = attributes.get(id_, {}) | ({"unit_of_measurement": unit} if unit else {})
        entities.append(
            {"id": id_, "name": own(names), "area": area, "device_class": class_, "state": state}
            | {"attributes": more}
        )
    return {
        "time_zone": zone,
        "floors": [{"id": id_, "name": own(names)} for id_, names in _FLOORS.items()],
        "areas": [{"id": id_, "name": own(n), "floor": on} for id_, (on, n) in _AREAS.items()],
        "entities": entities,
    }
