package dev.toolgate.policy.credential;

import java.util.Map;

/** What the credential provider is asked. Equal queries share one answer. */
public record ProviderQuery(String provider, String resourceId, Map<String, Object> metadata) {}
