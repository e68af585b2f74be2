package dev.toolgate.manifest;

import dev.toolgate.manifest.syntax.Location;
import java.util.Map;

/** A source of a profile's inputs. */
public record ConfigMap(ObjectId id, Location location, Map<String, String> data) implements Manifest {}
