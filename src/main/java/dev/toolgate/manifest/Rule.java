package dev.toolgate.manifest;

import dev.toolgate.manifest.syntax.Location;
import java.util.List;

/** One rule of a profile: its actions run when any entry of {@code match} holds. */
public record Rule(String name, Location location, List<Match> match, Actions actions) {}
