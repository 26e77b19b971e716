// Usage: node browser-tests.cjs GORT_TRACE GALLERY SUBJECT
// The tests share one process, and so one browser.
import "./scenes";
import "./controls";
import "./inputs";
import "./large";
