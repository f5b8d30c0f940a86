// Everything works without these scripts. They add keys and type-ahead, and keep the page up to date without reloads.

import "./keys.js";
import { begin } from "./live.js";

begin();
