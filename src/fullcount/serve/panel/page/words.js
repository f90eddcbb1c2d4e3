// All that the panel says, in English and in Chinese. A server's error is passed on in English.

const WORDS = {
  input: ["Input", "输入"],
  browser: ["Browser microphone", "此浏览器的麦克风"],
  recording: ["A recording…", "录音文件…"],
  choose: ["Choose a recording", "选择录音"],
  level: ["Input level", "输入音量"],
  start: ["Start", "开始"],
  pause: ["Pause", "暂停"],
  resume: ["Resume", "继续"],
  stop: ["Stop", "停止"],
  "state.offline": ["Not connected", "未连接"],
  "state.stopped": ["Not listening", "未在收听"],
  "state.loading": ["Loading", "加载中"],
  "state.listening": ["Listening", "收听中"],
  "state.behind": ["Behind", "处理滞后"],
  "state.paused": ["Paused", "已暂停"],
  "state.finishing": ["Finishing", "正在结束"],
  "state.failed": ["Failed", "出错"],
  offline: ["The watcher is not running, so nothing is being heard.", "监听程序未运行，当前没有收听。"],
  crowded: ["The panel is open in too many tabs. Close one, and this one will connect.", "面板打开的标签页过多。关闭一个后，本页会自动连接。"],
  loading: ["Nothing is heard until the models are loaded. The first time, they are downloaded.", "模型加载完成前不会收听。首次使用需要下载模型。"],
  behind: ["This computer is not keeping up, so alerts will be late.", "电脑处理不及，提醒会有延迟。"],
  silent: ["The input is silent. Is the microphone muted or unplugged?", "输入没有声音。麦克风是否已静音或被拔出？"],
  noMicrophone: ["The browser gave no microphone: $1", "浏览器无法使用麦克风：$1"],
  unplugged: ["The browser's microphone was unplugged.", "浏览器的麦克风已被拔出。"],
  needsClick: ["Click anywhere on this page to go on listening.", "点击页面任意位置以继续收听。"],
  talk: ["Talk", "谈话"],
  rules: ["Rules", "规则"],
  options: ["Options", "选项"],
  alerts: ["Alerts", "提醒"],
  transcript: ["Transcript", "文字记录"],
  invitation: ["Press Start and speak, or drop a recording here. Nothing is stored unless you save it.", "点击“开始”后说话，或把录音拖到这里。除非你保存，否则不会存储任何内容。"],
  waiting: ["What you say will appear here. Select a line that should have raised an alert.", "你说的话会显示在这里。如果某一句本应触发提醒，请点选它。"],
  latest: ["Go to the latest", "回到最新"],
  dismiss: ["Dismiss", "关闭"],
  dismissAll: ["Dismiss all $1", "全部关闭（$1）"],
  notThis: ["Not this", "误报"],
  mute: ["Mute 10 min", "静音 10 分钟"],
  unmute: ["Unmute", "取消静音"],
  muted: ["Muted until $1", "静音至 $1"],
  undo: ["Undo", "撤销"],
  undone: ["Undone.", "已撤销。"],
  alert: ["Alert: $1", "提醒：$1"],
  wrong: ["Marked as wrong: $1", "已标为误报：$1"],
  hidden: ["The quote is hidden.", "引文已隐藏。"],
  missed: ["Should have fired: $1", "本应触发：$1"],
  lineHint: ["Say which rule this should have fired", "指出这句话本应触发的规则"],
  whichRule: ["Which rule should have fired?", "本应触发哪条规则？"],
  whichWords: ["On which words?", "针对哪句话？"],
  savedQuiet: ["Saved to $1. These words will no longer alert.", "已保存到 $1。这句话不会再触发提醒。"],
  savedFires: ["Saved to $1. These words will alert from now on.", "已保存到 $1。今后这句话会触发提醒。"],
  saved: ["Saved to $1.", "已保存到 $1。"],
  deleted: ["Deleted from $1.", "已从 $1 删除。"],
  "note.cooldown": ["Not shown, as the same has just alerted", "未提醒：同样的话刚刚提醒过"],
  "note.muted": ["Not shown, as this rule is muted", "未提醒：此规则已静音"],
  "note.cap": ["Not shown, as there have been too many alerts", "未提醒：提醒次数已达上限"],
  "note.stale": ["Not shown, as it came too late", "未提醒：为时已晚"],
  "note.rules_changed": ["Not shown, as the rule changed meanwhile", "未提醒：规则已更改"],
  "note.changed": ["The rules changed", "规则已更新"],
  "kind.dropped": ["Lost", "已丢失"],
  "kind.failed": ["Failed", "出错"],
  "kind.deferred": ["Undecided", "未判定"],
  "kind.worker": ["Judge", "判定程序"],
  "kind.rules": ["Rules", "规则"],
  sensitivity: ["Sensitivity", "灵敏度"],
  low: ["Low", "低"],
  medium: ["Medium", "中"],
  high: ["High", "高"],
  add: ["Add a rule", "添加规则"],
  edit: ["Edit or try", "编辑或试用"],
  editing: ["Edit the rule", "编辑规则"],
  act: ["Listens for: $1", "监听：$1"],
  topic: ["Listens for the topic: $1", "监听话题：$1"],
  words: ["Listens for the words: $1", "监听词语：$1"],
  unread: ["Not understood, so the default judge leaves it out: $1", "未能理解，默认判定程序不会使用：$1"],
  except: ["But not: $1", "但不包括：$1"],
  counts: ["Examples: $1 to alert on, $2 to pass over", "示例：$1 条应提醒，$2 条不应提醒"],
  ruleText: ["When should it alert?", "何时提醒？"],
  ruleHint: ["Alert when I promise a date; hopes do not count.", "当我承诺日期时提醒我，希望不算。"],
  trySentence: ["Try a sentence", "试一句话"],
  try: ["Try", "试一试"],
  trying: ["Judging…", "判定中…"],
  wouldAlert: ["This would alert.", "这句话会触发提醒。"],
  wouldNot: ["This would not alert.", "这句话不会触发提醒。"],
  examples: ["Examples", "示例"],
  fires: ["Should alert, one a line", "应提醒，每行一句"],
  quiet: ["Should not alert, one a line", "不应提醒，每行一句"],
  delete: ["Delete", "删除"],
  cancel: ["Cancel", "取消"],
  save: ["Save", "保存"],
  editedElsewhere: ["This rule was changed elsewhere, so nothing was saved. Open it again to see it as it is now.", "此规则已在别处修改，因此未保存。请重新打开查看最新内容。"],
  notify: ["Show desktop notifications", "显示桌面通知"],
  sound: ["Play a sound", "播放提示音"],
  hide: ["Hide quotes and the transcript, for a shared screen", "隐藏引文和文字记录（用于共享屏幕）"],
  covered: ["The transcript is hidden. Show it again under Options.", "文字记录已隐藏，可在“选项”中重新显示。"],
  export: ["Export", "导出"],
  kept: ["The talk is kept in memory only, and is gone when the watcher ends.", "谈话只保存在内存中，程序结束后即消失。"],
  scenario: ["Scenario for eval", "评测场景"],
  forget: ["Forget this talk", "清除本次谈话"],
  reallyForget: ["Forget the transcript and its alerts?", "要清除文字记录和提醒吗？"],
  language: ["Language", "语言"],
};

// In a cookie, as the browser's other stores are lost with the port, which is new at each start.
const chosen = document.cookie.match(/fullcount-language=(en|zh)/)?.[1];
export const language = chosen ?? (navigator.language.startsWith("zh") ? "zh" : "en");

export function setLanguage(code) {
  document.cookie = `fullcount-language=${code}; path=/; max-age=31536000; samesite=strict`;
  location.reload();
}

export const knows = (key) => key in WORDS;

export const say = (key, ...values) =>
  WORDS[key][language === "zh" ? 1 : 0].replace(/\$(\d)/g, (_, place) => values[place - 1]);

export function translatePage() {
  document.documentElement.lang = language;
  for (const element of document.querySelectorAll("[data-say]")) element.textContent = say(element.dataset.say);
  for (const element of document.querySelectorAll("[data-label]")) element.ariaLabel = say(element.dataset.label);
}
