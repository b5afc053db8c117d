<!-- SPDX-License-Identifier: BSD-3-Clause -->
<manifest xmlns:android="http://schemas.android.com/apk/res/android"
    package="org.example.weather" android:versionCode="1">
    <uses-permission android:name="android.permission.ACCESS_FINE_LOCATION" />
    <uses-permission android:name="android.permission.READ_CONTACTS" />

    <application>
        <activity android:name=".Main" />

        <!-- It has a process and a list of its own, so it gets neither of those above. -->
        <service android:name=".Ads" android:process=":ads">
            <uses-permission android:name="android.permission.INTERNET" />
            <meta-data android:name="keel.program" android:value="bin/ads" />
        </service>
    </application>
</manifest>
